#pragma once

#include <Pythia8/Pythia.h>

#include "simulation/hard_process.hpp"
#include "simulation/lottery.hpp"
#include "simulation/promise.hpp"

namespace fourtop {

/// Spends the shower's time on promising events, and gives the weight that makes up for that.
///
/// The first emissions are cheap, so they are tried several times. One try is picked, and made
/// again from its random numbers. Before the shower, after those emissions and at its end, an event
/// that promises too little for its weight is dropped at random. So a hard event gives at most one
/// stored event, and those stay independent.
class ShowerSampler : public Pythia8::UserHooks {
 public:
  enum class Fate { kShowering, kDroppedEarly, kDroppedLate, kShowered };

  /// Without a promise, it only notes how far each event gets.
  ShowerSampler(Pythia8::Pythia& pythia, const HardProcess& hard, const Promise* promise)
      : pythia_(pythia),
        hard_(hard),
        promise_(promise),
        may_drop_(pythia.flag("Fourtop:mayDrop")) {}

  /// Call it before `Pythia::next`.
  void begin_event() { event_ = {}; }
  Fate fate() const { return event_.fate; }
  /// With that of the pick among the decays.
  double weight() const { return event_.weight; }
  double weight_at_matching() const { return event_.weight_at_matching; }

  bool canVetoProcessLevel() override { return true; }
  bool doVetoProcessLevel(Pythia8::Event&) override;
  bool canVetoPT() override { return promise_ != nullptr; }
  double scaleVetoPT() override;
  bool doVetoPT(int step, const Pythia8::Event& event) override;
  bool retryPartonLevel() override { return true; }
  bool canVetoPartonLevel() override { return true; }
  bool doVetoPartonLevel(const Pythia8::Event& event) override;

 private:
  struct EventState {
    Fate fate = Fate::kShowering;
    double weight = 1, weight_at_matching = 1;
    Lottery lottery;
    Pythia8::RndmState at_start, at_best_start, after_tries;
    bool is_replaying = false, is_picked = false;
  };

  /// An event is kept for certain if its promise times its weight is `bar` times the usual one.
  bool drops(double promise, double bar);
  void end_tries();

  Pythia8::Pythia& pythia_;
  const HardProcess& hard_;
  const Promise* promise_;
  bool may_drop_;  // It does not pay if hard events are dear.
  EventState event_;
  double sum_of_promises_ = 0;
  long hard_events_ = 0;
};

}  // namespace fourtop
