#include "simulation/detector.hpp"

#include <ExRootAnalysis/ExRootConfReader.h>
#include <ExRootAnalysis/ExRootTreeBranch.h>
#include <ExRootAnalysis/ExRootTreeWriter.h>
#include <TDatabasePDG.h>
#include <TMemFile.h>
#include <TRandom.h>
#include <TTree.h>
#include <classes/DelphesClasses.h>
#include <classes/DelphesFactory.h>
#include <modules/Delphes.h>

#include <stdexcept>
#include <tuple>

namespace fourtop {
namespace {

struct Collection {
  std::string name;
  std::vector<std::string> leaves;
};

const Collection kKept[] = {{"Event", {"Number", "ProcessID", "Weight"}},
                            {"Weight", {"Weight"}},
                            {"Particle", {"PID", "Status", "M1", "Px", "Py", "Pz", "E"}},
                            {"Jet", {"PT", "Eta", "Phi", "Mass", "BTag", "Flavor"}},
                            {"Electron", {"PT", "Eta", "Phi", "Charge", "IsolationVar"}},
                            {"Muon", {"PT", "Eta", "Phi", "Charge", "IsolationVar"}},
                            {"MissingET", {"MET", "Phi"}}};

/// An empty tree that reads the same objects as `full`, and stores only the kept leaves.
TTree* slim_copy(TTree& full, TFile& file) {
  full.SetBranchStatus("*", false);
  for (const auto& [name, leaves] : kKept) {
    if (!full.GetBranch(name.c_str())) {
      throw std::runtime_error("the detector card's TreeWriter has no branch named " + name);
    }
    full.SetBranchStatus((name + "_size").c_str(), true);
    for (const std::string& leaf : leaves) full.SetBranchStatus((name + "." + leaf).c_str(), true);
  }
  const TDirectory::TContext in_file(&file);
  return full.CloneTree(0);
}

template <class Object>
Object& new_entry(ExRootTreeBranch* branch) {
  return *static_cast<Object*>(branch->NewEntry());
}

}  // namespace

struct Detector::State {
  TMemFile scratch{"scratch", "RECREATE"};
  ExRootTreeWriter writer{&scratch, "Delphes"};
  ExRootConfReader settings;
  Delphes delphes;
  std::unique_ptr<TFile> file;
  TTree* tree;
  ExRootTreeBranch *events, *weights, *hard_particles;
  TObjArray *all_particles, *stable_particles, *partons;

  /// The three arrays from which every Delphes card starts.
  void fill_inputs(const Pythia8::Event& event) {
    for (int i = 1; i < event.size(); ++i) {
      const Pythia8::Particle& particle = event[i];
      Candidate& candidate = *delphes.GetFactory()->NewCandidate();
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
      all_particles->Add(&candidate);
      if (particle.isFinal()) {
        // Delphes' own readers hide particles that ROOT does not know from the detector.
        if (TDatabasePDG::Instance()->GetParticle(particle.id())) stable_particles->Add(&candidate);
      } else if (particle.idAbs() <= 5 || particle.isGluon() || particle.idAbs() == 15) {
        partons->Add(&candidate);
      }
    }
  }

  /// What the collision made, and the decays of its resonances, before any shower.
  void store_hard_process(const Pythia8::Event& process) {
    constexpr int kFirstOutgoing = 5;
    for (int i = kFirstOutgoing; i < process.size(); ++i) {
      auto& stored = new_entry<GenParticle>(hard_particles);
      stored.PID = process[i].id();
      stored.Status = process[i].statusAbs();
      stored.M1 = std::max(process[i].mother1() - kFirstOutgoing, -1);
      stored.Px = static_cast<float>(process[i].px());
      stored.Py = static_cast<float>(process[i].py());
      stored.Pz = static_cast<float>(process[i].pz());
      stored.E = static_cast<float>(process[i].e());
    }
  }
};

Detector::Detector(const std::vector<std::string>& cards, const std::string& output, int seed)
    : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.events = s.writer.NewBranch("Event", HepMCEvent::Class());
  s.weights = s.writer.NewBranch("Weight", Weight::Class());
  s.hard_particles = s.writer.NewBranch("Particle", GenParticle::Class());
  try {
    for (const std::string& card : cards) s.settings.ReadFile(card.c_str());
  } catch (...) {
    std::ignore = state_.release();  // Tcl aborts if it is destroyed in the middle of a card
    throw;
  }
  s.delphes.SetConfReader(&s.settings);
  s.delphes.SetTreeWriter(&s.writer);
  s.all_particles = s.delphes.ExportArray("allParticles");
  s.stable_particles = s.delphes.ExportArray("stableParticles");
  s.partons = s.delphes.ExportArray("partons");
  s.delphes.InitTask();
  gRandom->SetSeed(seed);  // after the card's own RandomSeed, which every chunk would share
  s.file.reset(TFile::Open(output.c_str(), "RECREATE"));
  if (!s.file) throw std::runtime_error("cannot write " + output);
  s.tree = slim_copy(*s.writer.GetTree(), *s.file);
}

Detector::~Detector() = default;

void Detector::simulate(const Pythia8::Pythia& pythia, double weight,
                        const std::vector<double>& ratios) {
  State& s = *state_;
  s.writer.Clear();
  s.delphes.Clear();
  auto& event = new_entry<HepMCEvent>(s.events);
  event.Number = s.tree->GetEntries();
  event.ProcessID = pythia.info.codeSub();
  event.Weight = static_cast<float>(weight);
  for (double ratio : ratios) {
    new_entry<Weight>(s.weights).Weight = static_cast<float>(weight * ratio);
  }
  s.store_hard_process(pythia.process);
  s.fill_inputs(pythia.event);
  s.delphes.ProcessTask();
  if (s.tree->Fill() < 0) throw std::runtime_error("cannot write an event; is the disk full?");
}

void Detector::finish() {
  State& s = *state_;
  s.delphes.FinishTask();
  s.file->Write();
  s.file->Close();
  if (s.file->TestBit(TFile::kWriteError)) {
    throw std::runtime_error("cannot write the tree; is the disk full?");
  }
}

}  // namespace fourtop
