#pragma once

#include <Pythia8/Pythia.h>

#include <memory>
#include <string>
#include <vector>

namespace fourtop {

/// Runs Delphes on Pythia's events in memory, and writes the leaves that an analysis reads.
class Detector {
 public:
  /// The cards are read in turn, so a later one can change what an earlier one has set.
  Detector(const std::vector<std::string>& cards, const std::string& output, int seed);
  ~Detector();

  /// `weight` goes to Event.Weight, and its products with `ratios` to Weight.Weight.
  void simulate(const Pythia8::Pythia& pythia, double weight, const std::vector<double>& ratios);

  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fourtop
