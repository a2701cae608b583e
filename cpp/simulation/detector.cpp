#include "simulation/detector.hpp"

#include <ExRootAnalysis/ExRootConfReader.h>
#include <ExRootAnalysis/ExRootTreeBranch.h>
#include <ExRootAnalysis/ExRootTreeWriter.h>
#include <TMemFile.h>
#include <TRandom.h>
#include <TTree.h>
#include <classes/DelphesClasses.h>
#include <classes/DelphesFactory.h>
#include <modules/Delphes.h>

#include <optional>
#include <stdexcept>
#include <tuple>

#include "simulation/identification.hpp"
#include "simulation/needed_leptons.hpp"
#include "simulation/tagging.hpp"
#include "simulation/unique_objects.hpp"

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

/// The array that the card's TreeWriter stores as Jet.
const TObjArray& stored_jets(DelphesModule& tree_writer) {
  ExRootConfParam branches = tree_writer.GetParam("Branch");
  for (int i = 0; i + 2 < branches.GetSize(); i += 3) {
    if (branches[i + 1].GetString() != std::string("Jet")) continue;
    return *tree_writer.ImportArray(branches[i].GetString());
  }
  throw std::runtime_error("the detector card's TreeWriter has no branch named Jet");
}

/// The least value of a setting among the modules of one class.
double least_setting(const Delphes& delphes, const char* kind, const char* name, double largest) {
  double least = largest;
  for (DelphesModule* module : modules_of(delphes, kind)) {
    least = std::min(least, module->GetDouble(name, largest));
  }
  return least;
}

}  // namespace

struct Detector::State {
  TMemFile scratch{"scratch", "RECREATE"};
  ExRootTreeWriter writer{&scratch, "Delphes"};
  ExRootConfReader settings;
  Delphes delphes;
  std::unique_ptr<TFile> file;
  TTree* tree;
  DetectorInput input;
  DelphesModule* tree_writer;
  std::optional<LeptonIdentification> identification;
  std::optional<Tagging> tagging;
  NeededLeptons needed_leptons;
  double isolation_cone, flavour_cone;
};

Detector::Detector(const std::vector<std::string>& cards, const std::string& output, int seed)
    : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.input.event = s.writer.NewBranch("Event", HepMCEvent::Class());
  s.input.weights = s.writer.NewBranch("Weight", Weight::Class());
  s.input.hard_particles = s.writer.NewBranch("Particle", GenParticle::Class());
  try {
    for (const std::string& card : cards) s.settings.ReadFile(card.c_str());
  } catch (...) {
    std::ignore = state_.release();  // Tcl aborts if it is destroyed in the middle of a card
    throw;
  }
  s.delphes.SetConfReader(&s.settings);
  s.delphes.SetTreeWriter(&s.writer);
  s.input.factory = s.delphes.GetFactory();
  s.input.all_particles = s.delphes.ExportArray("allParticles");
  s.input.stable_particles = s.delphes.ExportArray("stableParticles");
  s.input.partons = s.delphes.ExportArray("partons");
  if (LeptonIdentification::is_wanted(s.settings)) s.identification.emplace(s.settings, s.delphes);
  s.delphes.InitTask();
  gRandom->SetSeed(seed);  // after the card's own RandomSeed, which every chunk would share
  s.file.reset(TFile::Open(output.c_str(), "RECREATE"));
  if (!s.file) throw std::runtime_error("cannot write " + output);
  s.tree = slim_copy(*s.writer.GetTree(), *s.file);

  s.tree_writer = modules_of(s.delphes, "TreeWriter").at(0);
  if (s.identification) s.identification->connect(s.delphes);
  s.tagging.emplace(s.delphes, stored_jets(*s.tree_writer),
                    s.settings.GetBool("::NestedTags", false));
  s.isolation_cone =
      s.identification ? 0.2 : least_setting(s.delphes, "Isolation", "DeltaRMax", 0.5);
  s.flavour_cone = least_setting(s.delphes, "JetFlavorAssociation", "DeltaR", 0.5);
}

Detector::~Detector() = default;

const DetectorInput& Detector::clear() {
  state_->writer.Clear();
  state_->delphes.Clear();
  return state_->input;
}

double Detector::reconstruct(const Forcing& forcing) {
  State& s = *state_;
  double weight = 1;
  for (DelphesModule* module : modules_of(s.delphes)) {
    if (s.identification && s.identification->precedes(*module)) {
      weight *= s.identification->identify(*s.input.all_particles, forcing);
      if (forcing.flip) weight *= s.identification->force_flip();
      if (weight == 0) return 0;
    }
    if (module == s.tree_writer) weight *= s.tagging->redraw(forcing.many_tags);
    if (module->ClassName() == std::string_view("UniqueObjectFinder")) {
      keep_unique_objects(*module);
    } else {
      module->Process();
    }
    if (forcing.needs_every_lepton && module->ClassName() == std::string_view("Efficiency")) {
      weight *= s.needed_leptons.redraw(*module, *s.input.all_particles);
    }
  }
  return weight;
}

void Detector::store() {
  if (state_->tree->Fill() < 0)
    throw std::runtime_error("cannot write an event; is the disk full?");
}

double Detector::isolation_cone() const { return state_->isolation_cone; }
double Detector::flavour_cone() const { return state_->flavour_cone; }

double Detector::tag_chance(int flavour, double pt, double eta) const {
  return state_->tagging->chance(flavour, pt, eta);
}

double Detector::flip_chance(double pt, double eta) const {
  return state_->identification.value().flip_chance(pt, eta);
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
