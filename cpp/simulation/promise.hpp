#pragma once

#include <Pythia8/Event.h>

#include "simulation/detector.hpp"
#include "simulation/lepton_filter.hpp"

namespace fourtop {

/// Guesses, from an unfinished event, the worth that it will have after the detector.
///
/// A guess only decides where time is spent, and weights make up for it. It is never zero.
class Promise {
 public:
  Promise(const Detector& detector, Steering steering) : detector_(detector), steering_(steering) {}

  double of_decays(const Pythia8::Event& process) const;
  /// The resonances of `event` have recoiled, and only `process` has their decays yet.
  double of_first_emissions(const Pythia8::Event& process, const Pythia8::Event& event) const;
  double of_partons(const Pythia8::Event& event) const;

 private:
  const Detector& detector_;
  Steering steering_;
};

}  // namespace fourtop
