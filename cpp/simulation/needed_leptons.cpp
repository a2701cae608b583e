#include "simulation/needed_leptons.hpp"

#include <TRandom.h>

#include "simulation/lepton_filter.hpp"

namespace fourtop {
namespace {

constexpr double kSoftestNeeded = 5;  // GeV

}  // namespace

bool passes_as_needed(double chance, double& weight) {
  constexpr double kOddsOfLoss = 0.15;  // over the true ones
  chance = std::clamp(chance, 0.0, 1.0);
  const double total = chance + kOddsOfLoss * (1 - chance);
  const bool passes = gRandom->Uniform() * total < chance;
  weight *= passes ? total : total / kOddsOfLoss;
  return passes;
}

int parent_hadron(const Candidate& lepton, const TObjArray& particles) {
  constexpr int kBeam = 4;
  int entry = lepton.M1;
  // The count ends the search in a record whose mothers form a ring.
  for (int steps = 0; steps < 100 && entry >= 0 && entry < particles.GetEntriesFast(); ++steps) {
    const auto& mother = *static_cast<const Candidate*>(particles.UncheckedAt(entry));
    const int kind = std::abs(mother.PID);
    if (kind > 100 && kind < 1'000'000 && mother.Status != kBeam) return entry;
    if (kind != 11 && kind != 13 && kind != 15 && kind != 22) break;
    entry = mother.M1;
  }
  return -1;
}

NeededLeptons::Step& NeededLeptons::step_of(DelphesModule& efficiency) {
  auto& step = steps_[&efficiency];
  if (step) return *step;
  step = std::make_unique<Step>();
  const std::string output = std::string(efficiency.GetName()) + "/" +
                             efficiency.GetString("OutputArray", "stableParticles");
  step->input = efficiency.ImportArray(
      efficiency.GetString("InputArray", "ParticlePropagator/stableParticles"));
  step->output = efficiency.ImportArray(output.c_str());
  step->uses_momentum = efficiency.GetBool("UseMomentumVector", false);
  step->formula.Compile(efficiency.GetString("EfficiencyFormula", "1.0"));
  return *step;
}

double NeededLeptons::redraw(DelphesModule& efficiency, const TObjArray& particles) {
  Step& step = step_of(efficiency);
  double weight = 1;
  for (Candidate* lepton : candidates_in(*step.input)) {
    if (!is_light_lepton(lepton->PID) || lepton->IsPU || lepton->Momentum.Pt() < kSoftestNeeded)
      continue;
    if (parent_hadron(*lepton, particles) >= 0) continue;
    const TLorentzVector &momentum = lepton->Momentum,
                         &direction = step.uses_momentum ? momentum : lepton->Position;
    const double chance =
        step.formula.Eval(momentum.Pt(), direction.Eta(), direction.Phi(), momentum.E(), lepton);
    if (step.output->Remove(lepton)) step.output->Compress();
    if (passes_as_needed(chance, weight)) step.output->Add(lepton);
  }
  return weight;
}

}  // namespace fourtop
