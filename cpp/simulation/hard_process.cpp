#include "simulation/hard_process.hpp"

#include <stdexcept>

namespace fourtop {
namespace {

// Rarer decays would take seconds an event to find, and weigh nothing.
constexpr double kLeastProbability = 1e-4;
constexpr long kMaxRefusals = 1'000'000;
constexpr int kDecayTries = 5;

/// Pythia goes on to the next event without a word if a decay fails, and this shows it.
std::array<double, 3> signature_of(const Pythia8::LHAup& event) {
  return {event.pz(1), event.pz(2), event.px(event.sizePart() - 1)};
}

}  // namespace

HardProcess::HardProcess(Pythia8::Pythia& pythia, LeptonFilter& filter, const Promise* promise)
    : pythia_(pythia),
      filter_(filter),
      promise_(promise),
      weight_unit_(pythia.parm("Fourtop:weightUnit")) {}

void HardProcess::use_matrix_elements(const std::string& folder, const std::string& weights_file) {
  reweighter_.emplace(weights_file, matrix_elements_.emplace(folder), pythia_);
}

void HardProcess::begin_event(const Pythia8::LHAup& event) {
  signature_ = signature_of(event);
  refusals_ = 0;
  lottery_ = {};
  probability_ = filter_.probability(event);
  if (matrix_elements_ && probability_ >= kLeastProbability) {
    matrix_elements_->update(event.alphaQCD());
    hard_.emplace(matrix_elements_->match(event));
  }
}

bool HardProcess::doVetoResonanceDecays(Pythia8::Event& process) {
  const Pythia8::LHAup& event = *pythia_.getLHAupPtr();
  if (signature_ != signature_of(event)) begin_event(event);
  if (probability_ < kLeastProbability) return false;
  if (!filter_.keeps(process)) {
    if (++refusals_ < kMaxRefusals) return true;
    throw std::runtime_error("an event never decays to the leptons that its decay tables promise");
  }
  // Both lists start with an empty entry, and Pythia's adds the two beams.
  Spins spins =
      hard_ ? correlate_spins(process, event.sizePart() + 2, *hard_, pythia_.rndm) : Spins();
  if (lottery_.enter(promise_ ? promise_->of_decays(process) : 1, pythia_.rndm)) {
    chosen_ = process;
    spins_ = std::move(spins);
  }
  if (promise_ && lottery_.tries() < kDecayTries) return true;
  process = chosen_;
  return false;
}

bool HardProcess::doVetoProcessLevel(Pythia8::Event&) {
  signature_ = {};
  // MadGraph's events all have one size of weight.
  const double weight = pythia_.getLHAupPtr()->weight();
  file_weight_ = matrix_elements_ ? std::copysign(1, weight) : weight / weight_unit_;
  ++counts_.events;
  counts_.weights += file_weight_;
  if (probability_ < kLeastProbability) file_weight_ = 0;
  return file_weight_ == 0;
}

std::vector<double> HardProcess::ratios() {
  if (!hard_) return {};
  return reweighter_->ratios(*pythia_.getLHAupPtr(), *hard_, spins_);
}

}  // namespace fourtop
