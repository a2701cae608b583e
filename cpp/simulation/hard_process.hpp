#pragma once

#include <Pythia8/Pythia.h>

#include <optional>

#include "simulation/reweighter.hpp"
#include "simulation/same_sign.hpp"

namespace fourtop {

/// Of the event that Pythia is working on.
struct EventWeights {
  double sign = 0;         // of the Les Houches weight, whose size is the same for all events
  double probability = 0;  // of the decays to which the event was steered
  std::vector<double> ratios;
};

/// Sums of signs over the events that Pythia has read, and over those that could pass the filter.
struct HardCounts {
  long events = 0;
  double signs = 0, showered_signs = 0;
};

/// What we do to an event between MadGraph and the shower: steer, turn and weigh its decays.
class HardProcess : public Pythia8::UserHooks {
 public:
  /// Without a filter, every decay is kept. Call `prepare` once Pythia is initialised.
  HardProcess(Pythia8::Pythia& pythia, SameSignFilter* filter, const std::string& matrix_folder);
  void prepare(const std::string& weights_file);

  const EventWeights& weights() const { return weights_; }
  const HardCounts& counts() const { return counts_; }

  bool canVetoResonanceDecays() override { return filter_ != nullptr; }
  bool doVetoResonanceDecays(Pythia8::Event& process) override;
  bool canVetoProcessLevel() override { return true; }
  bool doVetoProcessLevel(Pythia8::Event& process) override;

 private:
  Pythia8::Pythia& pythia_;
  SameSignFilter* filter_;
  MatrixElements matrix_elements_;
  std::optional<Reweighter> reweighter_;
  EventWeights weights_;
  HardCounts counts_;
  long refused_in_a_row_ = 0;
};

}  // namespace fourtop
