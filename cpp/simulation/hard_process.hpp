#pragma once

#include <Pythia8/Pythia.h>

#include <optional>

#include "simulation/lepton_filter.hpp"
#include "simulation/lottery.hpp"
#include "simulation/promise.hpp"
#include "simulation/reweighter.hpp"

namespace fourtop {

/// Sums of Les Houches weights over the events that Pythia has read.
struct HardCounts {
  long events = 0;
  double weights = 0;
};

/// What we do to an event between the hard process and the shower: steer, turn and weigh its
/// decays. With a `promise`, one of several sets of decays is picked.
class HardProcess : public Pythia8::UserHooks {
 public:
  HardProcess(Pythia8::Pythia& pythia, LeptonFilter& filter, const Promise* promise);

  /// Call it once Pythia is initialised. Without it, decays are isotropic and there are no ratios.
  void use_matrix_elements(const std::string& folder, const std::string& weights_file);

  /// Of the event that Pythia is working on; 0 if it can never pass the filter.
  double file_weight() const { return file_weight_; }
  double steering_weight() const { return probability_; }
  const Lottery& pick() const { return lottery_; }
  /// Its weights at other parameters and scales, over its own.
  std::vector<double> ratios();

  const HardCounts& counts() const { return counts_; }

  bool canVetoResonanceDecays() override { return true; }
  bool doVetoResonanceDecays(Pythia8::Event& process) override;
  bool canVetoProcessLevel() override { return true; }
  bool doVetoProcessLevel(Pythia8::Event& process) override;

 private:
  void begin_event(const Pythia8::LHAup& event);

  Pythia8::Pythia& pythia_;
  LeptonFilter& filter_;
  const Promise* promise_;
  double weight_unit_;  // the mean size of the weights in a user's file
  std::optional<MatrixElements> matrix_elements_;
  std::optional<Reweighter> reweighter_;
  HardCounts counts_;

  std::array<double, 3> signature_{};  // of the event whose decays are being tried
  long refusals_ = 0;
  double file_weight_ = 0, probability_ = 0;
  std::optional<HardEvent> hard_;
  Lottery lottery_;
  Pythia8::Event chosen_;
  Spins spins_;
};

}  // namespace fourtop
