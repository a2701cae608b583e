#include "simulation/same_sign.hpp"

#include <algorithm>

namespace fourtop {
namespace {

using Pythia8::Event;
using Pythia8::Particle;

constexpr int kTau = 15;
constexpr int kMaxTries = 10'000;

bool is_light_lepton(int id) { return std::abs(id) == 11 || std::abs(id) == 13; }

struct Count {
  int positive = 0, negative = 0;

  void add(int lepton_id) { ++(lepton_id < 0 ? positive : negative); }
  bool passes() const { return positive >= 2 || negative >= 2; }
};

Count light_leptons(const Event& process) {
  Count count;
  for (int i = 0; i < process.size(); ++i) {
    if (process[i].isFinal() && is_light_lepton(process[i].id())) count.add(process[i].id());
  }
  return count;
}

std::vector<int> prompt_taus(const Event& event) {
  std::vector<int> taus;
  for (int i = 0; i < event.size(); ++i) {
    if (event[i].idAbs() != kTau || !event[i].isFinal()) continue;
    if (event[event[i].iTopCopyId()].statusAbs() < 30) taus.push_back(i);
  }
  return taus;
}

}  // namespace

SameSignFilter::Chances SameSignFilter::together(const Chances& a, const Chances& b) {
  Chances sum{};
  for (int i = 0; i < 9; ++i) {
    for (int j = 0; j < 9; ++j) {
      sum[std::min(i / 3 + j / 3, 2)][std::min(i % 3 + j % 3, 2)] +=
          a[i / 3][i % 3] * b[j / 3][j % 3];
    }
  }
  return sum;
}

const SameSignFilter::Chances& SameSignFilter::chances(int id) {
  if (const auto found = known_.find(id); found != known_.end()) return found->second;
  const Pythia8::ParticleData& data = pythia_.particleData;
  Chances result{};
  if (is_light_lepton(id)) {
    result[id < 0][id > 0] = 1;
  } else if (std::abs(id) == kTau ||
             (data.isResonance(id) && data.mayDecay(id) && data.canDecay(id))) {
    result = chances_from_decays(id);
  } else {
    result[0][0] = 1;
  }
  return known_[id] = result;
}

SameSignFilter::Chances SameSignFilter::chances_from_decays(int id) {
  const auto entry = pythia_.particleData.findParticle(id);
  Chances result{};
  double total = 0;
  for (int i = 0; i < entry->sizeChannels(); ++i) {
    const Pythia8::DecayChannel& channel = entry->channel(i);
    const bool is_open = channel.onMode() == 1 || channel.onMode() == (id > 0 ? 2 : 3);
    if (!is_open || channel.bRatio() <= 0) continue;
    Chances products{{{1}}};
    for (int j = 0; j < channel.multiplicity(); ++j) {
      const int product = channel.product(j);
      products =
          together(products, chances(id > 0 ? product : pythia_.particleData.antiId(product)));
    }
    total += channel.bRatio();
    for (int k = 0; k < 9; ++k) result[k / 3][k % 3] += channel.bRatio() * products[k / 3][k % 3];
  }
  if (total == 0) return {{{1}}};
  for (int k = 0; k < 9; ++k) result[k / 3][k % 3] /= total;
  return result;
}

double SameSignFilter::probability(const Pythia8::LHAup& event) {
  Chances all{{{1}}};
  for (int i = 1; i < event.sizePart(); ++i) {
    if (event.status(i) == 1) all = together(all, chances(event.id(i)));
  }
  return all[2][0] + all[2][1] + all[2][2] + all[1][2] + all[0][2];
}

bool SameSignFilter::keeps(const Event& process) {
  const double leptonic = chances(kTau)[0][1];
  Count count = light_leptons(process);
  for (int i = 0; i < process.size(); ++i) {
    const Particle& p = process[i];
    if (p.isFinal() && p.idAbs() == kTau && pythia_.rndm.flat() < leptonic) count.add(p.id());
  }
  return count.passes();
}

bool SameSignFilter::decay_taus() {
  Event& event = pythia_.event;
  const Count direct = light_leptons(pythia_.process);
  if (direct.passes()) return pythia_.moreDecays();
  const std::vector<int> taus = prompt_taus(event);
  const Event undecayed = event;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    if (!pythia_.moreDecays()) return false;
    Count count = direct;
    for (int tau : taus) {
      for (int i : event[tau].daughterList()) {
        if (is_light_lepton(event[i].id())) count.add(event[i].id());
      }
    }
    if (count.passes()) return true;
    event = undecayed;
  }
  return false;
}

}  // namespace fourtop
