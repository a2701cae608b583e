#include "simulation/hard_process.hpp"

#include <stdexcept>

namespace fourtop {
namespace {

// Rarer decays would take seconds an event to find, and weigh nothing.
constexpr double kLeastProbability = 1e-4;
constexpr long kMaxTries = 1'000'000;

}  // namespace

HardProcess::HardProcess(Pythia8::Pythia& pythia, SameSignFilter* filter,
                         const std::string& matrix_folder)
    : pythia_(pythia), filter_(filter), matrix_elements_(matrix_folder) {}

void HardProcess::prepare(const std::string& weights_file) {
  reweighter_.emplace(weights_file, matrix_elements_, pythia_);
}

bool HardProcess::doVetoResonanceDecays(Pythia8::Event& process) {
  if (filter_->keeps(process)) return false;
  if (++refused_in_a_row_ > kMaxTries) {
    throw std::runtime_error("an event never decays to the leptons that its decay tables promise");
  }
  return filter_->probability(*pythia_.getLHAupPtr()) >= kLeastProbability;
}

bool HardProcess::doVetoProcessLevel(Pythia8::Event& process) {
  const Pythia8::LHAup& event = *pythia_.getLHAupPtr();
  refused_in_a_row_ = 0;
  weights_.sign = event.weight() < 0 ? -1 : 1;
  weights_.probability = filter_ ? filter_->probability(event) : 1;
  ++counts_.events;
  counts_.signs += weights_.sign;
  if (weights_.probability < kLeastProbability) return true;
  counts_.showered_signs += weights_.sign;

  matrix_elements_.update(event.alphaQCD());
  const HardEvent hard = matrix_elements_.match(event);
  // Both lists start with an empty entry, and Pythia's adds the two beams.
  const Spins spins = correlate_spins(process, event.sizePart() + 2, hard, pythia_.rndm);
  weights_.ratios = reweighter_->ratios(event, hard, spins);
  return false;
}

}  // namespace fourtop
