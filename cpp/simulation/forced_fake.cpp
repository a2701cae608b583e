#include "simulation/forced_fake.hpp"

#include "simulation/isolation.hpp"
#include "simulation/lepton_filter.hpp"
#include "simulation/lottery.hpp"

namespace fourtop {
namespace {

using Pythia8::Event;
using Pythia8::Particle;
using Pythia8::Vec4;

constexpr int kTriesForEachHadron = 500;
// A lepton is tight from 10 GeV and within 2.5. These leave room for the resolution.
constexpr double kLeastPt = 8, kLargestEta = 2.6;

bool is_weakly_decaying_heavy_hadron(const Particle& particle) {
  constexpr double kShortestWeakLifetime = 1e-3;  // mm
  return particle.isHadron() && particle.tau0() > kShortestWeakLifetime &&
         std::abs(particle.particleDataEntry().heaviestQuark()) >= 4;
}

bool spoils_isolation(const Particle& particle) {
  return particle.isVisible() && !is_light_lepton(particle.id());
}

std::vector<Vec4> neighbours_of(const Event& event, int hadron) {
  const std::vector<int> own = event[hadron].daughterListRecursive();
  std::vector<Vec4> neighbours;
  for (int i = 0; i < event.size(); ++i) {
    if (!event[i].isFinal() || !spoils_isolation(event[i]) || event[i].pT() < 0.5) continue;
    if (REtaPhi(event[i].p(), event[hadron].p()) < 1 && std::ranges::count(own, i) == 0) {
      neighbours.push_back(event[i].p());
    }
  }
  return neighbours;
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
double promise_of(const Event& event, int first, const std::vector<Vec4>& neighbours) {
  double promise = 0;
  for (int i = first; i < event.size(); ++i) {
    const Particle& lepton = event[i];
    if (!is_light_lepton(lepton.id()) || lepton.pT() < kLeastPt) continue;
    if (std::abs(lepton.eta()) > kLargestEta) continue;
    ShrinkingIsolation isolation(lepton.p(), lepton.idAbs() == kElectron);
    for (const Vec4& neighbour : neighbours) isolation.add(neighbour);
    for (int j = first; j < event.size(); ++j) {
      if (event[j].isFinal() && spoils_isolation(event[j])) isolation.add(event[j].p());
    }
    // Most searches ask for 20 GeV, which few of these leptons have.
    const double hardness = lepton.pT() > 19 ? 1 : 0.2;
    promise += hardness * (0.001 + 1 / (1 + std::pow(isolation.excess() / 1.2, 4)));
  }
  return promise;
}

}  // namespace

ForcedFake force_fake(Pythia8::Pythia& pythia) {
  Event& event = pythia.event;
  const int copy = event.size();
  Lottery lottery;
  int chosen = 0;
  double share = 0;
  std::vector<Particle> decay;
  for (int hadron = 0; hadron < copy; ++hadron) {
    if (event[hadron].pT() < kLeastPt || !is_weakly_decaying_heavy_hadron(event[hadron])) continue;
    if (std::abs(event[hadron].eta()) > kLargestEta + 0.5) continue;
    const std::vector<Vec4> neighbours = neighbours_of(event, hadron);
    const LeptonicDecays leptonic(event[hadron].particleDataEntry());
    if (leptonic.share() == 0) continue;
    Particle undecayed = event[hadron];
    undecayed.statusPos();
    undecayed.mothers(hadron, 0);
    undecayed.daughters(0, 0);
    for (int tries = 0; tries < kTriesForEachHadron; ++tries) {
      event.append(undecayed);
      const double promise = pythia.moreDecays(copy) ? promise_of(event, copy + 1, neighbours) : 0;
      if (lottery.enter(leptonic.share() * promise, pythia.rndm)) {
        chosen = hadron;
        share = leptonic.share();
        decay.assign(&event[copy], &event.back() + 1);
      }
      event.popBack(event.size() - copy);
    }
  }
  if (chosen == 0) return {};
  for (int i : event[chosen].daughterListRecursive()) event[i].statusNeg();
  for (const Particle& particle : decay) event.append(particle);
  if (!pythia.moreDecays()) return {};
  // Each hadron is another way to a non-prompt lepton, so their chances add.
  return {copy, share * lottery.weight() * lottery.tries() / kTriesForEachHadron};
}

}  // namespace fourtop
