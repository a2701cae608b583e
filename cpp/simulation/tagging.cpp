#include "simulation/tagging.hpp"

#include <TRandom.h>

#include "simulation/worth.hpp"

namespace fourtop {
namespace {

bool is_counted(const Candidate& jet) {
  return jet.Momentum.Pt() >= kCountedJetPt && std::abs(jet.Momentum.Eta()) <= kCountedJetEta;
}

/// Gives each set of tags its own chance times its worth, and the weight that undoes the latter.
double draw_by_worth(const std::vector<Candidate*>& jets, const std::vector<double>& chances) {
  const int n = static_cast<int>(jets.size());
  // ahead[i][tags] is the mean worth of the event, once the jets before i have that many tags.
  std::vector ahead(n + 1, std::vector<double>(n + 1));
  for (int tags = 0; tags <= n; ++tags) ahead[n][tags] = worth(n, tags);
  for (int i = n - 1; i >= 0; --i) {
    for (int tags = 0; tags <= i; ++tags) {
      ahead[i][tags] = chances[i] * ahead[i + 1][tags + 1] + (1 - chances[i]) * ahead[i + 1][tags];
    }
  }
  int tags = 0;
  for (int i = 0; i < n; ++i) {
    const bool is_tagged =
        gRandom->Uniform() * ahead[i][tags] < chances[i] * ahead[i + 1][tags + 1];
    if (chances[i] > 0) jets[i]->BTag = (jets[i]->BTag & ~1u) | is_tagged;
    tags += is_tagged;
  }
  return ahead[0][0] / ahead[n][tags];
}

}  // namespace

Tagging::Tagging(Delphes& delphes, const TObjArray& stored_jets, bool is_nested)
    : stored_jets_(stored_jets), is_nested_(is_nested) {
  for (DelphesModule* module : modules_of(delphes, "BTagging")) {
    WorkingPoint& point = points_.emplace_back();
    point.bit = module->GetInt("BitNumber", 0);
    point.jets = module->ImportArray(module->GetString("JetInputArray", "FastJetFinder/jets"));
    ExRootConfParam listed = module->GetParam("EfficiencyFormula");
    for (int i = 0; i + 1 < listed.GetSize(); i += 2) {
      auto& formula = point.formulas[listed[i].GetInt()] = std::make_unique<DelphesFormula>();
      formula->Compile(listed[i + 1].GetString());
    }
  }
}

// As in Delphes, the formula of flavour 0 serves for any that has none.
double Tagging::WorkingPoint::efficiency(int flavour, const TLorentzVector& jet) const {
  const auto found = formulas.find(formulas.contains(flavour) ? flavour : 0);
  if (found == formulas.end()) return 0;
  return std::clamp(found->second->Eval(jet.Pt(), jet.Eta(), jet.Phi(), jet.E()), 0.0, 1.0);
}

double Tagging::chance(int flavour, double pt, double eta) const {
  const auto point = std::ranges::find(points_, 0, &WorkingPoint::bit);
  if (point == points_.end()) return flavour == 5 ? 0.7 : 0.01;
  TLorentzVector jet;
  jet.SetPtEtaPhiM(pt, eta, 0, 0);
  return point->efficiency(flavour, jet);
}

double Tagging::chance(const Candidate& jet) const {
  double untagged = 1;
  for (const WorkingPoint& point : points_) {
    if (point.bit != 0 || std::ranges::count(candidates_in(*point.jets), &jet) == 0) continue;
    untagged *= 1 - point.efficiency(jet.Flavor, jet.Momentum);
  }
  return 1 - untagged;
}

void Tagging::nest(Candidate& jet) const {
  const double first = chance(jet);
  const double drawn = jet.BTag & 1 ? gRandom->Uniform(0, first) : gRandom->Uniform(first, 1);
  jet.BTag &= 1;
  for (const WorkingPoint& point : points_) {
    if (point.bit != 0 && drawn < point.efficiency(jet.Flavor, jet.Momentum)) {
      jet.BTag |= 1u << point.bit;
    }
  }
}

double Tagging::redraw(bool favours_many) const {
  const std::vector<Candidate*> jets = candidates_in(stored_jets_);
  double weight = 1;
  if (favours_many) {
    std::vector<Candidate*> counted;
    std::vector<double> chances;
    for (Candidate* jet : jets) {
      if (!is_counted(*jet)) continue;
      counted.push_back(jet);
      chances.push_back(chance(*jet));
    }
    weight = draw_by_worth(counted, chances);
  }
  if (is_nested_) {
    for (Candidate* jet : jets) nest(*jet);
  }
  return weight;
}

}  // namespace fourtop
