#include "event/presets.hpp"

#include <stdexcept>

#include "event/cuts.hpp"

namespace fourtop {
namespace {

std::vector<RegionCuts> cms_regions(const Cuts& p) {
  return {{"SR2l",
           {{"leptons_min", 2},
            {"leptons_max", 2},
            {"charge_min", 2},
            {"jets_min", p.sr2l_jets_min},
            {"b_jets_min", p.sr2l_b_jets_min},
            {"ht_above", p.sr2l_ht_min}},
           {{{"jets_min", p.sr2l_either_jets_min}}, {{"b_jets_min", p.sr2l_either_b_jets_min}}}},
          {"SR3l",
           {{"leptons_min", 3},
            {"leptons_max", 3},
            {"jets_min", p.sr3l_jets_min},
            {"b_jets_min", p.sr3l_b_jets_min},
            {"ht_above", p.sr3l_ht_min},
            {"z_distance_min", p.z_distance_min}}},
          {"SR4l",
           {{"leptons_min", 4},
            {"leptons_max", 4},
            {"charge_max", 0},
            {"jets_min", p.sr4l_jets_min},
            {"b_jets_min", p.sr4l_b_jets_min},
            {"z_distance_min", p.z_distance_min}}}};
}

std::vector<RegionCuts> bsm_regions(const Cuts& p) {
  return {{"2SSDL",
           {{"leptons_min", 2},
            {"leptons_max", 2},
            {"charge_min", 2},
            {"b_jets_min", p.bsm_b_jets_min},
            {"light_jets_min", p.bsm_light_jets_min}}},
          {"3L", {{"leptons_min", 3}, {"b_jets_min", p.bsm_b_jets_min}}}};
}

}  // namespace

std::vector<RegionCuts> preset_regions(const Cuts& cuts) {
  if (cuts.name == "cms") return cms_regions(cuts);
  if (cuts.name == "bsm") return bsm_regions(cuts);
  if (cuts.name == "none") return {};
  throw std::invalid_argument("a selection is named cms, bsm or none");
}

Cuts Cuts::preset(const std::string& name) {
  Cuts cuts;
  cuts.name = name;
  preset_regions(cuts);  // This refuses an unknown name.
  if (name != "bsm") return cuts;
  cuts.jet_pt_min = 20;
  cuts.jet_eta_max = 4.5;
  cuts.b_jet_eta_max = 2.5;
  cuts.exclusive_object_cuts = true;
  cuts.electron_isolation_max = cuts.muon_isolation_max = std::nullopt;
  cuts.met_min = 20;
  cuts.met_delta_phi_min = 0.2;
  return cuts;
}

}  // namespace fourtop
