# Read after cms.tcl: leptons and b tags as in CMS's Run 2 search for four tops, arXiv:1908.06463.
# Only fourtop's simulation knows LeptonIdentification and NestedTags.

# Loose leptons, which can veto a Z, start at 7 and 5 GeV.
set ElectronEfficiency::EfficiencyFormula {
  (pt > 7.0) * ((abs(eta) <= 1.5) * 0.95 + (abs(eta) > 1.5 && abs(eta) <= 2.5) * 0.85)
}
set MuonEfficiency::EfficiencyFormula {(pt > 5.0) * (abs(eta) <= 2.4) * 0.95}

namespace eval LeptonIdentification {
  set Before UniqueObjectFinder
  set ElectronInputArray ElectronEfficiency/electrons
  set MuonInputArray MuonEfficiency/muons
  set IsolationInputArray EFlowFilter/eflow

  # The free factors, from CMS's two control regions by scripts/compare_run2.py. Those regions do
  # not tell electrons from muons, so the two share one.
  set ElectronEfficiency 0.83
  set MuonEfficiency 0.83
  set FakeRate 0.02
  set FlipRate 1.2

  # Before that factor, it rises from 3e-5 to 5e-3: a quarter of the way with pT from 20 to
  # 200 GeV, and three quarters with |eta|.
  set FlipFormula "$FlipRate * 3.0e-5 * pow(5.0e-3 / 3.0e-5,
    0.25 * log10(min(max(pt, 20.0), 200.0) / 20.0) + 0.75 * min(abs(eta), 2.5) / 2.5)"
}

set used {}
foreach name $ExecutionPath {
  if {$name == "BTagging"} {lappend used LooseBTagging TightBTagging}
  if {$name != "ElectronIsolation" && $name != "MuonIsolation"} {lappend used $name}
}
set ExecutionPath $used

# Only a tight lepton takes the place of its jet.
set UniqueObjectFinder::InputArray {
  PhotonIsolation/photons photons
  Delphes/tightElectrons electrons
  Delphes/tightMuons muons
  JetEnergyScale/jets jets
}
set TreeWriter::Branch {
  UniqueObjectFinder/jets Jet Jet
  Delphes/looseElectrons Electron Electron
  Delphes/looseMuons Muon Muon
  MissingET/momentum MissingET MissingET
}

# The stock 0.5 is wider than these jets, and a softer quark gives no vertex.
set JetFlavorAssociation::DeltaR 0.3
set JetFlavorAssociation::PartonPTMin 5.0

# The medium working point is that of Delphes' CMS card. The others differ from it in their odds of
# a tag, as DeepJet's do on 1,008 central jets of CMS's simulated top pairs. None of the 558 light
# jets there is tight, so that one rate is a tenth of the medium one, as the points are defined.
set NestedTags true
foreach {name bit odds} {
  LooseBTagging 1 {0 13.0 4 5.7 5 3.7}
  TightBTagging 2 {0 0.1 4 0.16 5 0.42}
} {
  module BTagging $name {}
  set ${name}::JetInputArray JetEnergyScale/jets
  set ${name}::BitNumber $bit
  foreach {flavour medium} $BTagging::EfficiencyFormula {same factor} $odds {
    lappend ${name}::EfficiencyFormula $flavour "$factor * ($medium) / (1 + ($factor - 1) * ($medium))"
  }
}
