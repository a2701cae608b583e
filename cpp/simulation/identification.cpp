#include "simulation/identification.hpp"

#include <TRandom.h>

#include "simulation/isolation.hpp"
#include "simulation/needed_leptons.hpp"

namespace fourtop {
namespace {

constexpr double kLooseIsolation = 0.4;
// A lepton that is only loose is stored as if it were poorly isolated, so that one cut tells.
constexpr double kLeastOfLoose = 0.3;
constexpr double kSoftestNeighbour = 0.5;  // GeV

std::string key(const std::string& name) { return "LeptonIdentification::" + name; }

Pythia8::Vec4 momentum_of(const Candidate& candidate) {
  const TLorentzVector& p = candidate.Momentum;
  return {p.Px(), p.Py(), p.Pz(), p.E()};
}

}  // namespace

bool LeptonIdentification::is_wanted(ExRootConfReader& card) {
  return card.GetParam(key("Before").c_str()).GetSize() > 0;
}

LeptonIdentification::LeptonIdentification(ExRootConfReader& card, Delphes& delphes)
    : before_(card.GetString(key("Before").c_str(), "")),
      surroundings_source_(card.GetString(key("IsolationInputArray").c_str(), "")),
      fake_rate_(card.GetDouble(key("FakeRate").c_str(), 1)) {
  const auto flavour = [&](const std::string& name) {
    return Flavour{card.GetString(key(name + "InputArray").c_str(), ""),
                   card.GetDouble(key(name + "Efficiency").c_str(), 1),
                   delphes.ExportArray(("loose" + name + "s").c_str()),
                   delphes.ExportArray(("tight" + name + "s").c_str())};
  };
  electrons_ = flavour("Electron");
  muons_ = flavour("Muon");
  flip_formula_->Compile(card.GetString(key("FlipFormula").c_str(), "0.0"));
}

void LeptonIdentification::connect(Delphes& delphes) {
  surroundings_ = delphes.ImportArray(surroundings_source_.c_str());
  for (Flavour* flavour : {&electrons_, &muons_}) {
    flavour->reconstructed = delphes.ImportArray(flavour->source.c_str());
  }
}

double LeptonIdentification::identify(const TObjArray& particles, const Forcing& forcing) {
  std::vector<Pythia8::Vec4> neighbours;
  for (const Candidate* each : candidates_in(*surroundings_)) {
    if (each->Momentum.Pt() >= kSoftestNeighbour) neighbours.push_back(momentum_of(*each));
  }
  double weight = 1, fake_weight = forcing.faking_hadron < 0 ? 1 : 0;
  for (Flavour* flavour : {&electrons_, &muons_}) {
    for (Candidate* lepton : candidates_in(*flavour->reconstructed)) {
      ShrinkingIsolation isolation(momentum_of(*lepton), flavour == &electrons_);
      for (const Pythia8::Vec4& neighbour : neighbours) isolation.add(neighbour);
      if (isolation.ratio() > kLooseIsolation) continue;
      const int hadron = parent_hadron(*lepton, particles);
      const double chance = flavour->efficiency;
      bool is_tight = false;
      if (hadron >= 0) {
        // The forced fakes stand for all, so any other would count twice. Their isolation has been
        // asked for already.
        is_tight = hadron == forcing.faking_hadron;
        if (is_tight) fake_weight = chance * fake_rate_;
      } else if (isolation.is_tight()) {
        is_tight = forcing.needs_every_lepton ? passes_as_needed(chance, weight)
                                              : gRandom->Uniform() < chance;
      }
      lepton->IsolationVar = is_tight
                                 ? std::min(isolation.ratio(), 0.99 * isolation.largest_ratio())
                                 : std::max(isolation.ratio(), kLeastOfLoose);
      flavour->loose->Add(lepton);
      if (is_tight) flavour->tight->Add(lepton);
    }
  }
  return weight * fake_weight;
}

double LeptonIdentification::force_flip() {
  Candidate* flipped = nullptr;
  double total = 0;
  for (Candidate* electron : candidates_in(*electrons_.tight)) {
    const double chance = flip_chance(electron->Momentum.Pt(), electron->Momentum.Eta());
    total += chance;
    if (gRandom->Uniform() * total < chance) flipped = electron;
  }
  if (flipped) flipped->Charge = -flipped->Charge;
  return total;
}

}  // namespace fourtop
