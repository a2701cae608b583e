#include "simulation/pythia_input.hpp"

#include <ExRootAnalysis/ExRootTreeBranch.h>
#include <TDatabasePDG.h>
#include <TObjArray.h>
#include <classes/DelphesClasses.h>
#include <classes/DelphesFactory.h>

namespace fourtop {
namespace {

template <class Object>
Object& new_entry(ExRootTreeBranch* branch) {
  return *static_cast<Object*>(branch->NewEntry());
}

void store_hard_process(const DetectorInput& input, const Pythia8::Event& process) {
  constexpr int kFirstOutgoing = 5;
  for (int i = kFirstOutgoing; i < process.size(); ++i) {
    auto& stored = new_entry<GenParticle>(input.hard_particles);
    stored.PID = process[i].id();
    stored.Status = process[i].statusAbs();
    stored.M1 = std::max(process[i].mother1() - kFirstOutgoing, -1);
    stored.Px = static_cast<float>(process[i].px());
    stored.Py = static_cast<float>(process[i].py());
    stored.Pz = static_cast<float>(process[i].pz());
    stored.E = static_cast<float>(process[i].e());
  }
}

}  // namespace

void fill_particles(const DetectorInput& input, const Pythia8::Event& event) {
  for (int i = 1; i < event.size(); ++i) {
    const Pythia8::Particle& particle = event[i];
    Candidate& candidate = *input.factory->NewCandidate();
    candidate.PID = particle.id();
    candidate.Status = particle.statusHepMC();
    candidate.M1 = particle.mother1() - 1;
    candidate.M2 = particle.mother2() - 1;
    candidate.D1 = particle.daughter1() - 1;
    candidate.D2 = particle.daughter2() - 1;
    candidate.Charge = particle.chargeType() / 3;
    candidate.Mass = particle.m();
    candidate.Momentum.SetPxPyPzE(particle.px(), particle.py(), particle.pz(), particle.e());
    candidate.Position.SetXYZT(particle.xProd(), particle.yProd(), particle.zProd(),
                               particle.tProd());
    input.all_particles->Add(&candidate);
    if (particle.isFinal()) {
      // Delphes' own readers hide particles that ROOT does not know from the detector.
      if (TDatabasePDG::Instance()->GetParticle(particle.id()))
        input.stable_particles->Add(&candidate);
    } else if (particle.idAbs() <= 5 || particle.isGluon() || particle.idAbs() == 15) {
      input.partons->Add(&candidate);
    }
  }
}

void fill_truth(const DetectorInput& input, const Pythia8::Pythia& pythia, long number,
                double weight, const std::vector<double>& ratios) {
  auto& event = new_entry<HepMCEvent>(input.event);
  event.Number = number;
  event.ProcessID = pythia.info.codeSub();
  event.Weight = static_cast<float>(weight);
  for (double ratio : ratios) {
    new_entry<Weight>(input.weights).Weight = static_cast<float>(weight * ratio);
  }
  store_hard_process(input, pythia.process);
}

}  // namespace fourtop
