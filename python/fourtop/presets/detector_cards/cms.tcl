# Read after Delphes' own CMS card.
set FastJetFinder::ParameterR 0.4
# The energy scale raises soft jets by up to 19%, so the files are complete from 18 GeV.
set FastJetFinder::JetPTMin 15.0

foreach {isolation largest} {ElectronIsolation 0.12 MuonIsolation 0.25} {
  set ${isolation}::DeltaRMax 0.5
  set ${isolation}::PTMin 0.5
  set ${isolation}::PTRatioMax $largest
}

# Nothing that is stored depends on these modules.
foreach unused {
  Calorimeter NeutrinoFilter GenJetFinder GenMissingET FatJetFinder TauTagging ScalarHT
} {
  set used {}
  foreach name $ExecutionPath {
    if {$name != $unused} {lappend used $name}
  }
  set ExecutionPath $used
}
