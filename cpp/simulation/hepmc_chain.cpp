#include <ExRootAnalysis/ExRootTreeBranch.h>
#include <TObjArray.h>
#include <TStopwatch.h>
#include <classes/DelphesClasses.h>
#include <classes/DelphesHepMC2Reader.h>
#include <classes/DelphesHepMC3Reader.h>

#include <cstdio>
#include <stdexcept>

#include "simulation/chains.hpp"
#include "simulation/detector.hpp"

namespace fourtop {
namespace {

template <class Reader>
ChunkCounts detect(Detector& detector) {
  constexpr double kFbPerPb = 1000;
  Reader reader;
  reader.SetInputFile(stdin);
  reader.Clear();
  TStopwatch unused;
  ChunkCounts counts;
  const DetectorInput& input = detector.clear();
  while (
      reader.ReadBlock(input.factory, input.all_particles, input.stable_particles, input.partons)) {
    if (!reader.EventReady()) continue;
    detector.reconstruct({});
    // The branch hands out its entries in turn, so this is the one that the reader fills.
    const auto& event = *static_cast<HepMCEvent*>(input.event->NewEntry());
    input.event->Clear();
    reader.AnalyzeEvent(input.event, counts.hard_events, &unused, &unused);
    reader.AnalyzeWeight(input.weights);
    detector.store();
    counts.stored_events = ++counts.hard_events;
    counts.hard_signs = counts.showered_signs = counts.stored_signs = counts.sum_of_weights +=
        event.Weight;
    counts.cross_section = kFbPerPb * event.CrossSection;  // The last estimate is the best.
    counts.report_progress();
    detector.clear();
    reader.Clear();
  }
  if (!std::feof(stdin)) {
    throw std::runtime_error("the file is damaged after " + std::to_string(counts.hard_events) +
                             " events");
  }
  detector.finish();
  return counts;
}

}  // namespace

ChunkCounts detect_hepmc(int version, int seed, const std::vector<std::string>& detector_cards) {
  Detector detector(detector_cards, "events.root", seed);
  return version == 2 ? detect<DelphesHepMC2Reader>(detector)
                      : detect<DelphesHepMC3Reader>(detector);
}

}  // namespace fourtop
