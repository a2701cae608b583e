#include "simulation/forced_fake.hpp"

#include "simulation/isolation.hpp"
#include "simulation/lepton_filter.hpp"
#include "simulation/lottery.hpp"

namespace fourtop {
namespace {

using Pythia8::Event;
using Pythia8::Particle;
using Pythia8::Vec4;

constexpr int kTriesForEachHadron = 400;
// A lepton is tight from 10 GeV and within 2.5. These leave room for the resolution.
constexpr double kSoftestFake = 8, kLargestEta = 2.6;
// With less of its jet, the hadron's lepton could not have the share that isolation asks for.
constexpr double kLeastShareOfJet = 0.75;

bool is_weakly_decaying_heavy_hadron(const Particle& particle) {
  constexpr double kShortestWeakLifetime = 1e-3;  // mm
  return particle.isHadron() && particle.tau0() > kShortestWeakLifetime &&
         std::abs(particle.particleDataEntry().heaviestQuark()) >= 4;
}

/// The final particles that come from a hadron, and the others around it that are no leptons.
std::vector<int> jet_of(const Event& event, int hadron) {
  const std::vector<int> own = event[hadron].daughterListRecursive();
  std::vector<int> jet;
  for (int i = 0; i < event.size(); ++i) {
    if (!event[i].isFinal()) continue;
    const bool is_near = !event[i].isLepton() &&
                         REtaPhi(event[i].p(), event[hadron].p()) < ShrinkingIsolation::kJetRadius;
    if (is_near || std::ranges::count(own, i) > 0) jet.push_back(i);
  }
  return jet;
}

/// A copy of the hadron that has yet to decay, with the momentum of all these particles.
Particle carrying(const Event& event, int hadron, const std::vector<int>& particles) {
  Vec4 momentum;
  for (int i : particles) momentum += event[i].p();
  Particle copy = event[hadron];
  momentum.e(std::sqrt(momentum.pAbs2() + copy.m2()));
  copy.p(momentum);
  copy.statusPos();
  copy.mothers(hadron, 0);
  copy.daughters(0, 0);
  return copy;
}

/// While it lives, a hadron decays only to final states with an electron or a muon.
class LeptonicDecays {
 public:
  explicit LeptonicDecays(Pythia8::ParticleDataEntry& hadron) {
    for (int i = 0; i < hadron.sizeChannels(); ++i) {
      Pythia8::DecayChannel& channel = hadron.channel(i);
      if (channel.onMode() == 0) continue;
      all_ += channel.bRatio();
      if (channel.contains(11) || channel.contains(-11) || channel.contains(13) ||
          channel.contains(-13)) {
        leptonic_ += channel.bRatio();
      } else {
        closed_.emplace_back(&channel, channel.onMode());
        channel.onMode(0);
      }
    }
  }
  LeptonicDecays(const LeptonicDecays&) = delete;
  ~LeptonicDecays() {
    for (const auto& [channel, mode] : closed_) channel->onMode(mode);
  }

  double share() const { return leptonic_ > 0 ? leptonic_ / all_ : 0; }

 private:
  std::vector<std::pair<Pythia8::DecayChannel*, int>> closed_;
  double leptonic_ = 0, all_ = 0;
};

/// Of the decay whose products are the entries from `first` on.
double promise_of(const Event& event, int first, int prompt_charge) {
  double promise = 0;
  for (int i = first; i < event.size(); ++i) {
    const Particle& lepton = event[i];
    if (!is_light_lepton(lepton.id()) || lepton.pT() < kSoftestFake) continue;
    if (std::abs(lepton.eta()) > kLargestEta) continue;
    ShrinkingIsolation isolation(lepton.p(), lepton.idAbs() == kElectron);
    for (int j = first; j < event.size(); ++j) {
      if (event[j].isFinal() && !event[j].isLepton()) isolation.add(event[j].p());
    }
    // Most searches ask for 20 GeV, which few of these leptons have, and all for equal signs.
    const double use =
        (lepton.pT() > 19 ? 1 : 0.3) * (lepton.charge() * prompt_charge < 0 ? 0.05 : 1);
    promise += use * (0.002 + 1 / (1 + std::pow(isolation.excess() / 1.2, 4)));
  }
  return promise;
}

}  // namespace

ForcedFake force_fake(Pythia8::Pythia& pythia, int prompt_charge) {
  Event& event = pythia.event;
  const int copy = event.size();
  Lottery lottery;
  double share = 0;
  std::vector<int> replaced;
  std::vector<Particle> decay;
  for (int hadron = 0; hadron < copy; ++hadron) {
    if (event[hadron].pT() < kSoftestFake || !is_weakly_decaying_heavy_hadron(event[hadron]))
      continue;
    if (std::abs(event[hadron].eta()) > kLargestEta + 0.5) continue;
    const std::vector<int> jet = jet_of(event, hadron);
    const Particle alone = carrying(event, hadron, jet);
    if (event[hadron].pT() < kLeastShareOfJet * alone.pT()) continue;
    const LeptonicDecays leptonic(event[hadron].particleDataEntry());
    for (int tries = 0; tries < kTriesForEachHadron && leptonic.share() > 0; ++tries) {
      event.append(alone);
      const bool has_decayed = pythia.moreDecays(copy);
      const double promise = has_decayed ? promise_of(event, copy + 1, prompt_charge) : 0;
      if (lottery.enter(leptonic.share() * promise, pythia.rndm)) {
        share = leptonic.share();
        replaced = jet;
        decay.assign(&event[copy], &event.back() + 1);
      }
      event.popBack(event.size() - copy);
    }
  }
  if (decay.empty()) return {};
  for (int i : replaced) event[i].statusNeg();
  for (const Particle& particle : decay) event.append(particle);
  if (!pythia.moreDecays()) return {};
  // Each hadron is another way to a non-prompt lepton, so their chances add.
  return {copy, share * lottery.weight() * lottery.tries() / kTriesForEachHadron};
}

}  // namespace fourtop
