#include "simulation/promise.hpp"

#include <numbers>

#include "simulation/worth.hpp"

namespace fourtop {
namespace {

using Pythia8::Event;

/// What the rest of the simulation typically adds to an event.
struct Unseen {
  double jets;        // the mean number
  double tag_chance;  // of a light jet, from heavy quarks that are yet to be made
  double activity;    // in GeV, within ΔR = 0.5 of a lepton
  double blur;        // of the logarithm of a jet's pT
};
constexpr Unseen kAfterDecays{1.2, 0.02, 3.5, 0.25};
constexpr Unseen kAfterFirstEmissions{0.3, 0.02, 3.0, 0.2};
constexpr Unseen kAfterPartons{0.05, 0.002, 0.7, 0.12};

constexpr double kJetRadius = 0.4, kLeptonPt = 10, kLeptonEta = 2.5;
// These keep the weights moderate for the events that a guess has wrongly given up.
constexpr double kLeastLeptonChance = 0.01, kLeastFlipChance = 3e-5;

struct Object {
  Object(int id, const Pythia8::Vec4& p) : id(id), pt(p.pT()), eta(p.eta()), phi(p.phi()) {}

  bool is_within(double radius, const Object& other) const {
    const double turn = std::abs(phi - other.phi);
    const double across = std::min(turn, 2 * std::numbers::pi - turn), along = eta - other.eta;
    return across * across + along * along < radius * radius;
  }

  int id;
  double pt, eta, phi;
};

struct Visible {
  std::vector<Object> leptons, others;
  std::vector<Object> heavy_quarks;  // at any stage, since Delphes names a jet after any of them

  void note_flavour(const Pythia8::Particle& particle, const Pythia8::Vec4& momentum) {
    const bool is_heavy = particle.idAbs() == 4 || particle.idAbs() == 5;
    if (is_heavy && momentum.pT() > 1) heavy_quarks.emplace_back(particle.id(), momentum);
  }

  void add(const Pythia8::Particle& particle, const Pythia8::Vec4& momentum) {
    if (is_light_lepton(particle.id()) || particle.idAbs() == kTau) {
      leptons.emplace_back(particle.id(), momentum);
    } else if (particle.isVisible() && momentum.pT() > 0.5) {
      others.emplace_back(particle.id(), momentum);
    }
  }

  void add_products(const Event& process, int parent, const Pythia8::RotBstMatrix& recoil) {
    if (process[parent].isFinal()) {
      Pythia8::Vec4 momentum = process[parent].p();
      momentum.rotbst(recoil);
      note_flavour(process[parent], momentum);
      return add(process[parent], momentum);
    }
    for (int i : process[parent].daughterList()) add_products(process, i, recoil);
  }
};

Visible final_state(const Event& event) {
  Visible visible;
  for (int i = 0; i < event.size(); ++i) {
    visible.note_flavour(event[i], event[i].p());
    if (event[i].isFinal()) visible.add(event[i], event[i].p());
  }
  return visible;
}

/// A smooth step from 0 to 1 where `value` passes `threshold`.
double above(double value, double threshold, double blur) {
  return 1 / (1 + std::pow(threshold / value, 1 / blur));
}

double lepton_chance(const Visible& visible, const Unseen& unseen, const Detector& detector,
                     Steering steering) {
  constexpr double kLeptonicTau = 0.35, kShareOfTau = 0.3;
  const double cone = detector.isolation_cone();
  LeptonChances made, seen;
  double flipping = steering == Steering::kFlip ? kLeastFlipChance : 1;
  for (const Object& lepton : visible.leptons) {
    const bool is_tau = std::abs(lepton.id) == kTau, is_electron = std::abs(lepton.id) == kElectron;
    const double pt = lepton.pt * (is_tau ? kShareOfTau : 1);
    double activity = unseen.activity * 4 * cone * cone;
    for (const Object& other : visible.others) activity += other.pt * other.is_within(cone, lepton);
    const double chance = above(pt, kLeptonPt, is_tau ? 0.6 : 0.1) *
                          above(kLeptonEta, std::abs(lepton.eta), 0.02) *
                          above((is_electron ? 0.12 : 0.22) * pt, activity, is_tau ? 0.7 : 0.4);
    const double share = is_tau ? kLeptonicTau : 1;
    made *= LeptonChances::single(lepton.id, share);
    seen *= LeptonChances::single(lepton.id, share * chance * (is_electron ? 0.8 : 0.9));
    if (steering == Steering::kFlip && (is_electron || is_tau)) {
      flipping += (is_tau ? 0.5 : 1) * detector.flip_chance(pt, lepton.eta);
    }
  }
  // Steering has made sure that enough of the taus give leptons.
  const double chance = seen.to_pass(steering) / std::max(made.to_pass(steering), 1e-9);
  return (chance + kLeastLeptonChance) * flipping * flipping;
}

/// The chances of each number of jets and of tags.
class JetChances {
 public:
  void add(double counted, double tagged) {
    decltype(of_) next{};
    for (int jets = 0; jets < kJets; ++jets) {
      for (int tags = 0; tags < kTags; ++tags) {
        auto& with_one_more = next[std::min(jets + 1, kJets - 1)];
        next[jets][tags] += of_[jets][tags] * (1 - counted);
        with_one_more[tags] += of_[jets][tags] * counted * (1 - tagged);
        with_one_more[std::min(tags + 1, kTags - 1)] += of_[jets][tags] * counted * tagged;
      }
    }
    of_ = next;
  }

  double mean_worth() const {
    double sum = 0;
    for (int jets = 0; jets < kJets; ++jets) {
      for (int tags = 0; tags < kTags; ++tags) {
        if (of_[jets][tags] > 0) sum += of_[jets][tags] * worth(jets, tags);
      }
    }
    return sum;
  }

 private:
  static constexpr int kJets = 13, kTags = 5;
  std::array<std::array<double, kTags>, kJets> of_{{{1}}};
};

/// Jets are cones about the hardest partons, which is close enough to anti-kT for a guess.
double jet_worth(Visible visible, const Unseen& unseen, const Detector& detector) {
  std::ranges::sort(visible.others, std::greater(), &Object::pt);
  std::vector<Object> jets;
  for (const Object& parton : visible.others) {
    const auto jet = std::ranges::find_if(
        jets, [&](const Object& each) { return each.is_within(kJetRadius, parton); });
    if (jet != jets.end()) {
      jet->pt += parton.pt;
    } else if (parton.pt > 3) {
      jets.push_back(parton);
    }
  }
  JetChances chances;
  for (const Object& jet : jets) {
    const double counted =
        above(jet.pt, kCountedJetPt, unseen.blur) * above(kCountedJetEta, std::abs(jet.eta), 0.02);
    if (counted < 0.01) continue;
    int flavour = 0;
    for (const Object& quark : visible.heavy_quarks) {
      if (!quark.is_within(detector.flavour_cone(), jet)) continue;
      flavour = std::max(flavour, std::abs(quark.id));
    }
    const double tagged = detector.tag_chance(flavour, std::max(jet.pt, kCountedJetPt), jet.eta);
    chances.add(counted, std::min(tagged + unseen.tag_chance, 1.0));
  }
  for (const Object& lepton : visible.leptons) {
    if (std::abs(lepton.id) == kTau) chances.add(0.3 * above(lepton.pt, 40, 0.3), 0.02);
  }
  for (int i = 0; i < 3; ++i) chances.add(unseen.jets / 3, 0.05);
  return chances.mean_worth();
}

/// The least variance for the time spent comes from sampling by the root of the mean square.
double guess(const Visible& visible, const Unseen& unseen, const Detector& detector,
             Steering steering) {
  return std::sqrt(lepton_chance(visible, unseen, detector, steering)) *
         jet_worth(visible, unseen, detector);
}

}  // namespace

double Promise::of_decays(const Event& process) const {
  return guess(final_state(process), kAfterDecays, detector_, steering_);
}

double Promise::of_first_emissions(const Event& process, const Event& event) const {
  Visible visible;
  for (int i = 0; i < event.size(); ++i) {
    visible.note_flavour(event[i], event[i].p());
    if (!event[i].isFinal()) continue;
    // The hard process has the same entries in both records.
    const int origin = event[i].isResonance() ? event[i].iTopCopyId() : process.size();
    if (origin < process.size() && process[origin].id() == event[i].id()) {
      Pythia8::RotBstMatrix recoil;
      recoil.bstback(process[origin].p());
      recoil.bst(event[i].p());
      visible.add_products(process, origin, recoil);
    } else {
      visible.add(event[i], event[i].p());
    }
  }
  return guess(visible, kAfterFirstEmissions, detector_, steering_);
}

double Promise::of_partons(const Event& event) const {
  return guess(final_state(event), kAfterPartons, detector_, steering_);
}

}  // namespace fourtop
