#include <Pythia8/Pythia.h>
#include <Pythia8Plugins/JetMatching.h>
#include <Pythia8Plugins/PowhegHooks.h>

#include "simulation/chains.hpp"
#include "simulation/forced_fake.hpp"
#include "simulation/hard_process.hpp"
#include "simulation/pythia_input.hpp"
#include "simulation/shower_sampler.hpp"

namespace fourtop {
namespace {

using Fate = ShowerSampler::Fate;

/// The sampler has Pythia try a vetoed shower again, but an event that matching vetoes must end.
class FinalMatching : public Pythia8::JetMatchingMadgraph {
 public:
  bool doVetoPartonLevelEarly(const Pythia8::Event& event) override {
    return ends_event(JetMatchingMadgraph::doVetoPartonLevelEarly(event));
  }
  bool doVetoStep(int step, int isr, int fsr, const Pythia8::Event& event) override {
    return ends_event(JetMatchingMadgraph::doVetoStep(step, isr, fsr, event));
  }

 private:
  bool ends_event(bool is_vetoed) {
    infoPtr->setAbortPartonLevel(is_vetoed);
    return is_vetoed;
  }
};

void read_settings(Pythia8::Pythia& pythia) {
  pythia.settings.addWord("Fourtop:steering", "inclusive");
  pythia.settings.addFlag("Fourtop:weighted", false);
  pythia.settings.addFlag("Fourtop:mayDrop", false);
  pythia.settings.addFlag("Fourtop:matrixElements", true);
  pythia.settings.addParm("Fourtop:weightUnit", 1, false, false, 0, 0);
  pythia.settings.addParm("Fourtop:extraBottomFactor", 1, false, false, 0, 0);
  if (!pythia.readFile("pythia.cmnd")) throw std::runtime_error("Pythia refused a setting");
  pythia.settings.flag("Check:abortIfVeto", true);  // Then each call of `next` takes one event.
}

/// Whether two b quarks that could make jets are from the shower, and not from a decay.
bool has_extra_bottom_pair(const Pythia8::Event& event) {
  int count = 0;
  for (int i = 0; i < event.size(); ++i) {
    const Pythia8::Particle& quark = event[i];
    if (quark.idAbs() != 5 || !quark.isFinalPartonLevel()) continue;
    const bool is_from_decay = event[event[quark.iTopCopyId()].mother1()].isResonance() &&
                               event[quark.iTopCopyId()].statusAbs() < 30;
    count += !is_from_decay && quark.pT() > 10 && std::abs(quark.eta()) < 2.5;
  }
  return count >= 2;
}

}  // namespace

ChunkCounts shower_and_detect(const std::vector<std::string>& detector_cards) {
  unsetenv("PYTHIA8DATA");  // it could be that of another Pythia
  Pythia8::Pythia pythia(FOURTOP_PYTHIA_DATA, false);
  read_settings(pythia);
  const Steering steering = steering_named(pythia.word("Fourtop:steering"));
  const bool is_weighted = pythia.flag("Fourtop:weighted");
  const bool holds_taus = steering != Steering::kInclusive && pythia.flag("PartonLevel:all") &&
                          pythia.flag("HadronLevel:all");
  const bool is_showered = pythia.flag("PartonLevel:all"),
             is_matched = pythia.flag("JetMatching:merge");
  const double extra_bottom_factor = pythia.parm("Fourtop:extraBottomFactor");

  Detector detector(detector_cards, "events.root", pythia.mode("Random:seed"));
  LeptonFilter filter(pythia, steering);
  const Promise promise(detector, steering);
  const auto hard = std::make_shared<HardProcess>(pythia, filter, is_weighted ? &promise : nullptr);
  const auto sampler =
      std::make_shared<ShowerSampler>(pythia, *hard, is_weighted ? &promise : nullptr);
  pythia.addUserHooksPtr(hard);
  pythia.addUserHooksPtr(sampler);
  if (is_matched) pythia.addUserHooksPtr(std::make_shared<FinalMatching>());
  if (pythia.mode("POWHEG:veto")) pythia.addUserHooksPtr(std::make_shared<Pythia8::PowhegHooks>());
  if (!pythia.init()) throw std::runtime_error("Pythia could not start");
  if (pythia.flag("Fourtop:matrixElements")) hard->use_matrix_elements("./matrix", "weights.txt");

  ChunkCounts counts;
  long failures = 0;
  while (true) {
    sampler->begin_event();
    pythia.particleData.mayDecay(kTau, !holds_taus);
    const bool is_made = pythia.next();
    pythia.particleData.mayDecay(kTau, true);
    if (!is_made && pythia.info.atEndOfFile()) break;
    const bool is_counted = hard->counts().events > counts.hard_events;
    counts.hard_events = hard->counts().events;
    counts.hard_signs = hard->counts().weights;
    counts.report_progress();
    if (is_counted && hard->file_weight() == 0) continue;

    const Fate fate = sampler->fate();
    if (fate == Fate::kDroppedEarly) continue;
    const bool is_vetoed = is_matched && is_showered && fate == Fate::kShowering;
    const bool is_whole = is_made && (!holds_taus || filter.decay_taus());
    const bool has_failed = !is_counted || !(is_whole || is_vetoed || fate == Fate::kDroppedLate);
    // Lost events are taken to be like the others, which only holds while they are few.
    if (has_failed && ++failures > 10 + counts.hard_events / 100) {
      throw std::runtime_error("Pythia failed on more than 1% of the events");
    }
    if (!is_counted) continue;
    const double at_matching = hard->file_weight() * sampler->weight_at_matching();
    counts.showered_signs += at_matching;
    if (!is_vetoed && !has_failed) counts.stored_signs += at_matching;
    if (!is_whole) continue;

    double weight = hard->file_weight() * hard->steering_weight() * sampler->weight();
    if (extra_bottom_factor != 1 && has_extra_bottom_pair(pythia.event))
      weight *= extra_bottom_factor;
    Forcing forcing{.many_tags = is_weighted,
                    .needs_every_lepton = is_weighted && filter.has_none_to_spare(),
                    .flip = steering == Steering::kFlip};
    if (steering == Steering::kFake) {
      const ForcedFake fake = force_fake(pythia, filter.prompt_charge());
      forcing.faking_hadron = fake.hadron - 1;
      weight *= fake.weight;
    }
    if (weight == 0) continue;
    const DetectorInput& input = detector.clear();
    fill_particles(input, pythia.event);
    weight *= detector.reconstruct(forcing);
    if (weight == 0) continue;
    fill_truth(input, pythia, counts.stored_events++, weight, hard->ratios());
    detector.store();
    counts.sum_of_weights += static_cast<float>(weight);
  }
  pythia.stat();
  detector.finish();
  return counts;
}

}  // namespace fourtop
