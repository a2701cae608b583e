// Writes smeared copies of slimmed events as Delphes trees with every leaf of their collections.
#include <ExRootAnalysis/ExRootTreeBranch.h>
#include <ExRootAnalysis/ExRootTreeReader.h>
#include <ExRootAnalysis/ExRootTreeWriter.h>
#include <TChain.h>
#include <TClonesArray.h>
#include <TFile.h>
#include <TRandom3.h>
#include <classes/DelphesClasses.h>

namespace fourtop_benchmarks {

template <class Object>
Object& copy_smeared(const Object& source, ExRootTreeBranch& branch, TRandom& random) {
  auto& copy = *static_cast<Object*>(branch.NewEntry());
  copy.PT = source.PT * random.Gaus(1, 0.03);
  copy.Eta = source.Eta + random.Gaus(0, 0.01);
  copy.Phi = source.Phi + random.Gaus(0, 0.01);
  copy.T = random.Exp(1e-8);
  return copy;
}

template <class Lepton>
void copy_leptons(const TClonesArray& sources, ExRootTreeBranch& branch, TRandom& random) {
  for (const TObject* object : sources) {
    const auto& source = *static_cast<const Lepton*>(object);
    Lepton& copy = copy_smeared(source, branch, random);
    copy.Charge = source.Charge;
    copy.IsolationVar = copy.IsolationVarRhoCorr = source.IsolationVar * random.Gaus(1, 0.03);
    copy.SumPt = copy.IsolationVar * copy.PT;
  }
}

inline void write_smeared(const std::string& sources, const std::string& target, int entries,
                          int seed) {
  TChain chain("Delphes");
  chain.Add(sources.c_str());
  ExRootTreeReader reader(&chain);
  const TClonesArray *events = reader.UseBranch("Event"), *jets = reader.UseBranch("Jet"),
                     *electrons = reader.UseBranch("Electron"), *muons = reader.UseBranch("Muon"),
                     *mets = reader.UseBranch("MissingET");
  const Long64_t n_sources = reader.GetEntries();

  TFile file(target.c_str(), "RECREATE");
  ExRootTreeWriter writer(&file, "Delphes");
  ExRootTreeBranch &event = *writer.NewBranch("Event", HepMCEvent::Class()),
                   &jet = *writer.NewBranch("Jet", Jet::Class()),
                   &electron = *writer.NewBranch("Electron", Electron::Class()),
                   &muon = *writer.NewBranch("Muon", Muon::Class()),
                   &met = *writer.NewBranch("MissingET", MissingET::Class());
  TRandom3 random(seed + 1);
  for (int i = 0; i < entries; ++i) {
    reader.ReadEntry((Long64_t{seed} * entries + i) % n_sources);
    auto& header = *static_cast<HepMCEvent*>(event.NewEntry());
    header.Number = i;
    header.Weight = static_cast<HepMCEvent*>(events->At(0))->Weight;
    for (const TObject* object : *jets) {
      const auto& source = *static_cast<const Jet*>(object);
      Jet& copy = copy_smeared(source, jet, random);
      copy.Mass = source.Mass * random.Gaus(1, 0.03);
      copy.BTag = source.BTag;
      copy.Flavor = source.Flavor;
      for (float* shape : {&copy.DeltaEta, &copy.DeltaPhi, &copy.EhadOverEem, &copy.PTD,
                           &copy.NeutralEnergyFraction, &copy.ChargedEnergyFraction}) {
        *shape = random.Rndm();
      }
    }
    copy_leptons<Electron>(*electrons, electron, random);
    copy_leptons<Muon>(*muons, muon, random);
    const auto& source = *static_cast<MissingET*>(mets->At(0));
    auto& copy = *static_cast<MissingET*>(met.NewEntry());
    copy.MET = source.MET * random.Gaus(1, 0.03);
    copy.Phi = source.Phi + random.Gaus(0, 0.01);
    writer.Fill();
    writer.Clear();
  }
  writer.Write();
}

}  // namespace fourtop_benchmarks
