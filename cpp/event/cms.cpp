#include "event/cms.hpp"

#include <sstream>

#include "event/kinematics.hpp"

namespace fourtop::cms {
namespace {

template <class... Parts>
std::string label(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

void select_objects(const Cuts& cuts, const Event& event, Objects& objects) {
  objects.reset(event.met);
  for (const Jet& jet : event.jets) {
    if (jet.pt >= cuts.jet_pt_min && std::abs(jet.eta) <= cuts.jet_eta_max) {
      objects.add(jet, jet.btag >> cuts.btag_bit & 1);
    }
  }
  for (const Lepton& lepton : event.leptons) {
    const double isolation_max =
        lepton.flavour == kElectron ? cuts.electron_isolation_max : cuts.muon_isolation_max;
    if (lepton.pt >= cuts.lepton_pt_min && std::abs(lepton.eta) <= cuts.lepton_eta_max &&
        lepton.isolation <= isolation_max) {
      objects.leptons.push_back(lepton);
    }
  }
}

int total_charge(const Objects& objects) {
  int charge = 0;
  for (const Lepton& lepton : objects.leptons) charge += lepton.charge;
  return charge;
}

bool has_z_candidate(const Objects& objects, const Cuts& cuts) {
  for (int i = 0; i < objects.n_leptons(); ++i) {
    for (int j = 0; j < i; ++j) {
      const Lepton &a = objects.leptons[i], &b = objects.leptons[j];
      if (a.flavour != b.flavour || a.charge == b.charge) continue;
      FourVector pair = FourVector::massless(a.pt, a.eta, a.phi);
      pair += FourVector::massless(b.pt, b.eta, b.phi);
      if (std::abs(pair.mass() - cuts.z_mass) < cuts.z_distance_min) return true;
    }
  }
  return false;
}

Cut leptons(int n) {
  return {label(n, " leptons"), [n](const Objects& o) { return o.n_leptons() == n; }};
}

Cut jets(int n) {
  return {label("Nj >= ", n), [n](const Objects& o) { return o.n_jets() >= n; }};
}

Cut b_jets(int n) {
  return {label("Nb >= ", n), [n](const Objects& o) { return o.n_b_jets() >= n; }};
}

Cut ht(double minimum) {
  return {label("HT > ", minimum, " GeV"), [minimum](const Objects& o) { return o.ht > minimum; }};
}

Cut either(const Cut& a, const Cut& b) {
  return {label(a.name, " or ", b.name),
          [a, b](const Objects& o) { return a.passes(o) || b.passes(o); }};
}

}  // namespace

Selection selection(const Cuts& cuts) {
  const Cut same_sign{"same sign", [](const Objects& o) { return total_charge(o) != 0; }};
  const Cut neutral{"total charge 0", [](const Objects& o) { return total_charge(o) == 0; }};
  const Cut z_veto{"Z veto", [cuts](const Objects& o) { return !has_z_candidate(o, cuts); }};
  return {
      [cuts](const Event& event, Objects& objects) { select_objects(cuts, event, objects); },
      {{"SR2l",
        {leptons(2), same_sign, jets(cuts.sr2l_jets_min), b_jets(cuts.sr2l_b_jets_min),
         ht(cuts.sr2l_ht_min),
         either(jets(cuts.sr2l_either_jets_min), b_jets(cuts.sr2l_either_b_jets_min))}},
       {"SR3l",
        {leptons(3), jets(cuts.sr3l_jets_min), b_jets(cuts.sr3l_b_jets_min), ht(cuts.sr3l_ht_min),
         z_veto}},
       {"SR4l",
        {leptons(4), neutral, jets(cuts.sr4l_jets_min), b_jets(cuts.sr4l_b_jets_min), z_veto}}}};
}

Cuts loosened(Cuts cuts) {
  cuts.jet_pt_min *= kStoredJetShare;
  cuts.sr2l_ht_min *= kStoredJetShare;
  cuts.sr3l_ht_min *= kStoredJetShare;
  return cuts;
}

}  // namespace fourtop::cms
