#include "simulation/forced_fake.hpp"

#include "simulation/isolation.hpp"
#include "simulation/lepton_filter.hpp"
#include "simulation/lottery.hpp"

namespace fourtop {
namespace {

using Pythia8::Event;
using Pythia8::Particle;

constexpr int kChargedB = 521, kTriesForEachJet = 300;
// A lepton is tight from 10 GeV and within 2.5. These leave room for the resolution.
constexpr double kSoftestFake = 8, kLargestEta = 2.6;
constexpr double kSoftestJet = 10;

class CentralHadrons : public Pythia8::SlowJetHook {
  bool include(int entry, const Event& event, Pythia8::Vec4&, double&) override {
    return !event[entry].isLepton() && std::abs(event[entry].eta()) < kLargestEta + 0.4;
  }
};

/// While it lives, a hadron decays only to final states with an electron or a muon.
class LeptonicDecays {
 public:
  explicit LeptonicDecays(Pythia8::ParticleDataEntry& hadron) {
    for (int i = 0; i < hadron.sizeChannels(); ++i) {
      Pythia8::DecayChannel& channel = hadron.channel(i);
      const auto has = [&](int id) { return channel.contains(id); };
      if (std::ranges::any_of(std::array{11, -11, 13, -13}, has)) continue;
      closed_.emplace_back(&channel, channel.onMode());
      channel.onMode(0);
    }
  }
  LeptonicDecays(const LeptonicDecays&) = delete;
  ~LeptonicDecays() {
    for (const auto& [channel, mode] : closed_) channel->onMode(mode);
  }

 private:
  std::vector<std::pair<Pythia8::DecayChannel*, int>> closed_;
};

/// Of the decay whose products are the entries from `first` on; 0 without an isolated lepton.
double promise_of(const Event& event, int first, int prompt_charge) {
  for (int i = first; i < event.size(); ++i) {
    const Particle& lepton = event[i];
    if (!is_light_lepton(lepton.id()) || lepton.pT() < kSoftestFake) continue;
    if (std::abs(lepton.eta()) > kLargestEta) continue;
    ShrinkingIsolation isolation(lepton.p(), lepton.idAbs() == kElectron);
    for (int j = first; j < event.size(); ++j) {
      if (event[j].isFinal() && !event[j].isLepton()) isolation.add(event[j].p());
    }
    if (!isolation.is_tight()) continue;
    // Most searches ask for 20 GeV, and all for equal signs.
    return (lepton.pT() > 19 ? 1 : 0.25) * (lepton.charge() * prompt_charge < 0 ? 0.05 : 1);
  }
  return 0;
}

}  // namespace

ForcedFake force_fake(Pythia8::Pythia& pythia, int prompt_charge) {
  Event& event = pythia.event;
  CentralHadrons hadrons;
  constexpr int kAntiKt = -1, kAllParticles = 1, kTrueMasses = 2;
  Pythia8::SlowJet jets(kAntiKt, ShrinkingIsolation::kJetRadius, kSoftestJet, kLargestEta,
                        kAllParticles, kTrueMasses, &hadrons);
  jets.analyze(event);

  const int hadron = event.size();
  const double mass = pythia.particleData.m0(kChargedB);
  Lottery lottery;
  int chosen = 0;
  std::vector<Particle> decay;
  {
    const LeptonicDecays leptonic(*pythia.particleData.findParticle(kChargedB));
    for (int jet = 0; jet < jets.sizeJet(); ++jet) {
      Pythia8::Vec4 momentum = jets.p(jet);
      momentum.e(std::hypot(momentum.pAbs(), mass));
      for (int tries = 0; tries < kTriesForEachJet; ++tries) {
        event.append(tries % 2 ? kChargedB : -kChargedB, 91, 0, 0, momentum, mass);
        const bool has_decayed = pythia.moreDecays(hadron);
        if (lottery.enter(has_decayed ? promise_of(event, hadron + 1, prompt_charge) : 0,
                          pythia.rndm)) {
          chosen = jet;
          decay.assign(&event[hadron], &event.back() + 1);
        }
        event.popBack(event.size() - hadron);
      }
    }
  }
  if (decay.empty()) return {};
  for (int i : jets.constituents(chosen)) event[i].statusNeg();
  for (const Particle& particle : decay) event.append(particle);
  if (!pythia.moreDecays()) return {};
  // Each jet is another way to a non-prompt lepton, so their chances add.
  return {hadron, lottery.weight() * jets.sizeJet()};
}

}  // namespace fourtop
