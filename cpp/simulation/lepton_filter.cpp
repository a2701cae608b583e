#include "simulation/lepton_filter.hpp"

#include <algorithm>
#include <stdexcept>

namespace fourtop {
namespace {

using Pythia8::Event;
using Pythia8::Particle;

constexpr int kMaxTries = 10'000;

struct LeptonCount {
  int positive = 0, negative = 0;

  void add(int lepton_id) { ++(lepton_id < 0 ? positive : negative); }

  bool passes(Steering steering) const {
    if (steering == Steering::kSameSign) return positive >= 2 || negative >= 2;
    if (steering == Steering::kFake) return positive + negative >= 1;
    if (steering == Steering::kFlip) return positive >= 1 && negative >= 1;
    return true;
  }
};

LeptonCount light_leptons(const Event& process) {
  LeptonCount count;
  for (int i = 0; i < process.size(); ++i) {
    if (process[i].isFinal() && is_light_lepton(process[i].id())) count.add(process[i].id());
  }
  return count;
}

std::vector<int> prompt_taus(const Event& event) {
  std::vector<int> taus;
  for (int i = 0; i < event.size(); ++i) {
    if (event[i].idAbs() != kTau || event[i].iBotCopyId() != i) continue;
    if (event[event[i].iTopCopyId()].statusAbs() < 30) taus.push_back(i);
  }
  return taus;
}

/// With those of the taus that have decayed.
LeptonCount prompt_leptons(const Pythia8::Pythia& pythia, const std::vector<int>& taus) {
  LeptonCount count = light_leptons(pythia.process);
  for (int tau : taus) {
    for (int i : pythia.event[tau].daughterList()) {
      if (is_light_lepton(pythia.event[i].id())) count.add(pythia.event[i].id());
    }
  }
  return count;
}

}  // namespace

Steering steering_named(const std::string& name) {
  if (name == "inclusive") return Steering::kInclusive;
  if (name == "same-sign") return Steering::kSameSign;
  if (name == "fake") return Steering::kFake;
  if (name == "flip") return Steering::kFlip;
  throw std::invalid_argument("no steering is named " + name);
}

LeptonChances LeptonChances::single(int id, double chance) {
  LeptonChances result;
  result.of[0][0] = 1 - chance;
  result.of[id < 0][id > 0] = chance;
  return result;
}

LeptonChances& LeptonChances::operator*=(const LeptonChances& other) {
  decltype(of) sum{};
  for (int i = 0; i < 9; ++i) {
    for (int j = 0; j < 9; ++j) {
      sum[std::min(i / 3 + j / 3, 2)][std::min(i % 3 + j % 3, 2)] +=
          of[i / 3][i % 3] * other.of[j / 3][j % 3];
    }
  }
  of = sum;
  return *this;
}

double LeptonChances::to_pass(Steering steering) const {
  double chance = 0;
  for (int i = 0; i < 9; ++i) {
    if (LeptonCount{i / 3, i % 3}.passes(steering)) chance += of[i / 3][i % 3];
  }
  return chance;
}

const LeptonChances& LeptonFilter::chances(int id) {
  if (const auto found = known_.find(id); found != known_.end()) return found->second;
  const Pythia8::ParticleData& data = pythia_.particleData;
  LeptonChances result;
  if (is_light_lepton(id)) {
    result = LeptonChances::single(id, 1);
  } else if (std::abs(id) == kTau ||
             (data.isResonance(id) && data.mayDecay(id) && data.canDecay(id))) {
    result = chances_from_decays(id);
  }
  return known_[id] = result;
}

LeptonChances LeptonFilter::chances_from_decays(int id) {
  const auto entry = pythia_.particleData.findParticle(id);
  LeptonChances result{{}};
  double total = 0;
  for (int i = 0; i < entry->sizeChannels(); ++i) {
    const Pythia8::DecayChannel& channel = entry->channel(i);
    const bool is_open = channel.onMode() == 1 || channel.onMode() == (id > 0 ? 2 : 3);
    if (!is_open || channel.bRatio() <= 0) continue;
    LeptonChances products;
    for (int j = 0; j < channel.multiplicity(); ++j) {
      const int product = channel.product(j);
      products *= chances(id > 0 ? product : pythia_.particleData.antiId(product));
    }
    total += channel.bRatio();
    for (int k = 0; k < 9; ++k) {
      result.of[k / 3][k % 3] += channel.bRatio() * products.of[k / 3][k % 3];
    }
  }
  if (total == 0) return {};
  for (int k = 0; k < 9; ++k) result.of[k / 3][k % 3] /= total;
  return result;
}

double LeptonFilter::probability(const Pythia8::LHAup& event) {
  if (steering_ == Steering::kInclusive) return 1;
  LeptonChances all;
  for (int i = 1; i < event.sizePart(); ++i) {
    if (event.status(i) == 1) all *= chances(event.id(i));
  }
  return all.to_pass(steering_);
}

bool LeptonFilter::keeps(const Event& process) {
  const double leptonic = chances(kTau).of[0][1];
  LeptonCount count = light_leptons(process);
  for (int i = 0; i < process.size(); ++i) {
    const Particle& p = process[i];
    if (p.isFinal() && p.idAbs() == kTau && pythia_.rndm.flat() < leptonic) count.add(p.id());
  }
  return count.passes(steering_);
}

bool LeptonFilter::decay_taus() {
  Event& event = pythia_.event;
  if (light_leptons(pythia_.process).passes(steering_)) return pythia_.moreDecays();
  const std::vector<int> taus = prompt_taus(event);
  const Event undecayed = event;
  for (int tries = 0; tries < kMaxTries; ++tries) {
    for (int tau : taus) {
      if (!pythia_.moreDecays(tau)) return false;
    }
    if (prompt_leptons(pythia_, taus).passes(steering_)) return pythia_.moreDecays();
    event = undecayed;
  }
  return false;
}

int LeptonFilter::prompt_charge() const {
  const LeptonCount count = prompt_leptons(pythia_, prompt_taus(pythia_.event));
  return count.positive - count.negative;
}

bool LeptonFilter::has_none_to_spare() const {
  const LeptonCount count = prompt_leptons(pythia_, prompt_taus(pythia_.event));
  const int needed = steering_ == Steering::kFake ? 1 : 2;
  return steering_ != Steering::kInclusive && count.positive + count.negative == needed;
}

}  // namespace fourtop
