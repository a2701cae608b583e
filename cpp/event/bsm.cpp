#include "event/bsm.hpp"

#include "event/kinematics.hpp"

namespace fourtop::bsm {
namespace {

void select_objects(int btag_bit, const Event& event, Objects& objects) {
  objects.reset(event.met);
  for (const Jet& jet : event.jets) {
    if (jet.pt > 20 && std::abs(jet.eta) < 4.5) {
      objects.add(jet, (jet.btag >> btag_bit & 1) && std::abs(jet.eta) < 2.5);
    }
  }
  for (const Lepton& lepton : event.leptons) {
    if (lepton.pt > 10 && std::abs(lepton.eta) < 2.5) objects.leptons.push_back(lepton);
  }
}

bool jets_avoid_met(const Objects& objects) {
  const auto apart = [&](const Jet& jet) {
    return delta_phi(principal_angle(jet.phi), principal_angle(objects.met.phi)) > 0.2;
  };
  return std::ranges::all_of(objects.b_jets, apart) &&
         std::ranges::all_of(objects.light_jets, apart);
}

}  // namespace

Selection selection(int btag_bit) {
  const Cut met{"MET >= 20 GeV", [](const Objects& o) { return o.met.pt >= 20; }};
  const Cut apart{"dphi(jet, MET) > 0.2", jets_avoid_met};
  const Cut b_jets{"Nb >= 2", [](const Objects& o) { return o.n_b_jets() >= 2; }};
  const Cut two{"2 leptons", [](const Objects& o) { return o.n_leptons() == 2; }};
  const Cut same_sign{"same sign",
                      [](const Objects& o) { return o.leptons[0].charge == o.leptons[1].charge; }};
  const Cut light_jet{"a light jet", [](const Objects& o) { return !o.light_jets.empty(); }};
  const Cut three{"3 or more leptons", [](const Objects& o) { return o.n_leptons() >= 3; }};
  return {[btag_bit](const Event& event, Objects& o) { select_objects(btag_bit, event, o); },
          {{"2SSDL", {two, same_sign, met, apart, b_jets, light_jet}},
           {"3L", {three, met, apart, b_jets}}}};
}

}  // namespace fourtop::bsm
