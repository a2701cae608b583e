#include "simulation/shower_sampler.hpp"

#include <stdexcept>

namespace fourtop {
namespace {

// These only decide the speed, and the optimum is flat.
constexpr double kFirstEmissionsPt = 20;  // GeV
constexpr int kShowerTries = 8;
constexpr double kBarAfterDecays = 1, kBarAfterTries = 1.4, kBarAfterShower = 1;
constexpr double kLeastKeptShare = 0.1;
constexpr int kLastInterleavedStep = 3;

}  // namespace

bool ShowerSampler::drops(double promise, double bar) {
  if (!may_drop_) return false;
  const double usual = sum_of_promises_ / static_cast<double>(hard_events_);
  const double share = std::clamp(event_.weight * promise / (bar * usual), kLeastKeptShare, 1.0);
  event_.weight /= share;
  return pythia_.rndm.flat() > share;
}

bool ShowerSampler::doVetoProcessLevel(Pythia8::Event&) {
  if (!promise_) return false;
  event_.weight = hard_.pick().weight();
  sum_of_promises_ += event_.weight * hard_.pick().promise();
  ++hard_events_;
  if (drops(hard_.pick().promise(), kBarAfterDecays)) event_.fate = Fate::kDroppedEarly;
  event_.weight_at_matching = event_.weight;
  event_.at_start = pythia_.rndm.getState();
  return event_.fate == Fate::kDroppedEarly;
}

double ShowerSampler::scaleVetoPT() { return kFirstEmissionsPt; }

bool ShowerSampler::doVetoPT(int step, const Pythia8::Event& event) {
  // Pythia also asks in resonance decays, and when it starts a failed event again.
  if (step > kLastInterleavedStep || event_.is_picked) return false;
  const double promise = promise_->of_first_emissions(pythia_.process, event);
  if (event_.is_replaying) {
    if (promise != event_.lottery.promise()) {
      throw std::runtime_error(
          "the shower does not repeat itself with these settings; set sampling = \"plain\"");
    }
    // The numbers that follow the picked try have been used for the other tries.
    pythia_.rndm.setState(event_.after_tries);
    event_.is_picked = true;
    return false;
  }
  if (event_.lottery.enter(promise, pythia_.rndm)) event_.at_best_start = event_.at_start;
  event_.at_start = pythia_.rndm.getState();
  if (event_.lottery.tries() == kShowerTries) end_tries();
  return true;
}

void ShowerSampler::end_tries() {
  event_.weight *= event_.lottery.weight();
  if (drops(event_.lottery.promise(), kBarAfterTries)) {
    event_.fate = Fate::kDroppedEarly;
    infoPtr->setAbortPartonLevel(true);  // Otherwise Pythia would try the shower again.
    return;
  }
  event_.weight_at_matching = event_.weight;
  event_.after_tries = pythia_.rndm.getState();
  event_.is_replaying = true;
  pythia_.rndm.setState(event_.at_best_start);
}

bool ShowerSampler::doVetoPartonLevel(const Pythia8::Event& event) {
  const bool is_dropped = promise_ && drops(promise_->of_partons(event), kBarAfterShower);
  event_.fate = is_dropped ? Fate::kDroppedLate : Fate::kShowered;
  return is_dropped;
}

}  // namespace fourtop
