// Takes one chunk of Les Houches events through Pythia and Delphes. fourtop.simulation runs it, in
// a folder with the files named below; `--describe` says what it was built with, and `--check`
// only sets up the detector.

#include <Pythia8/Pythia.h>
#include <Pythia8Plugins/JetMatching.h>
#include <TROOT.h>

#include <fstream>
#include <iomanip>
#include <iostream>

#include "simulation/detector.hpp"
#include "simulation/hard_process.hpp"

namespace fourtop {
namespace {

constexpr int kTau = 15;
constexpr int kProgressInterval = 50;

struct StoredCounts {
  long events = 0, failures = 0;
  double signs = 0, weights = 0;
};

void describe() {
  std::cout << "pythia " << PYTHIA_VERSION << "\ndelphes " FOURTOP_DELPHES_VERSION
            << "\nroot " ROOT_RELEASE "\ncards " FOURTOP_DELPHES_CARDS "\n";
}

void write_counts(const HardCounts& hard, const StoredCounts& stored) {
  std::ofstream("counts.txt") << std::setprecision(17) << "hard_events " << hard.events
                              << "\nhard_signs " << hard.signs << "\nshowered_signs "
                              << hard.showered_signs << "\nstored_events " << stored.events
                              << "\nstored_signs " << stored.signs << "\nsum_of_weights "
                              << stored.weights << "\n";
}

/// Lost events are taken to be like the others, which only holds while they are few.
void count_failure(StoredCounts& stored) {
  if (++stored.failures > 10 + stored.events / 100) {
    throw std::runtime_error("Pythia failed on more than 1% of the events");
  }
}

void simulate(const std::vector<std::string>& detector_cards) {
  unsetenv("PYTHIA8DATA");  // it could be that of another Pythia
  Pythia8::Pythia pythia(FOURTOP_PYTHIA_DATA, false);
  pythia.settings.addFlag("Fourtop:sameSign", false);
  if (!pythia.readFile("pythia.cmnd")) throw std::runtime_error("Pythia refused a setting");

  SameSignFilter filter(pythia);
  const bool is_steered = pythia.flag("Fourtop:sameSign");
  const bool holds_taus =
      is_steered && pythia.flag("PartonLevel:all") && pythia.flag("HadronLevel:all");
  const auto hard =
      std::make_shared<HardProcess>(pythia, is_steered ? &filter : nullptr, "./matrix");
  pythia.addUserHooksPtr(hard);  // first, so that it sees the events that matching will veto
  if (pythia.flag("JetMatching:merge")) {
    pythia.addUserHooksPtr(std::make_shared<Pythia8::JetMatchingMadgraph>());
  }
  if (!pythia.init()) throw std::runtime_error("Pythia could not start");
  hard->prepare("weights.txt");
  Detector detector(detector_cards, "events.root", pythia.mode("Random:seed"));

  StoredCounts stored;
  while (true) {
    pythia.particleData.mayDecay(kTau, !holds_taus);
    const bool is_made = pythia.next();
    pythia.particleData.mayDecay(kTau, true);
    if (!is_made && pythia.info.atEndOfFile()) break;
    if (!is_made || (holds_taus && !filter.decay_taus())) {
      count_failure(stored);
      continue;
    }
    const EventWeights& weights = hard->weights();
    detector.simulate(pythia, weights.sign * weights.probability, weights.ratios);
    stored.signs += weights.sign;
    stored.weights += static_cast<float>(weights.sign * weights.probability);
    if (++stored.events % kProgressInterval == 0)
      std::ofstream("progress") << hard->counts().events;
  }
  pythia.stat();
  detector.finish();
  write_counts(hard->counts(), stored);
}

}  // namespace
}  // namespace fourtop

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  try {
    if (arguments == std::vector<std::string>{"--describe"}) {
      fourtop::describe();
    } else if (!arguments.empty() && arguments[0] == "--check") {
      fourtop::Detector({arguments.begin() + 1, arguments.end()}, "events.root", 1).finish();
    } else {
      fourtop::simulate(arguments);
    }
  } catch (const std::exception& error) {
    std::cout << "Error: " << error.what() << std::endl;
    return 1;
  }
}
