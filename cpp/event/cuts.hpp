// The settings of a selection, with the keys of an analysis file's [selection].
#pragma once

#include <map>
#include <optional>

#include "event/selection.hpp"

namespace fourtop {

/// A user's region: inclusive bounds such as "jets_min" or "met_max". See regions.cpp.
using Bounds = std::map<std::string, double>;

/// The defaults are those of `cms`. A cut without a value takes the objects as the file has them.
struct Cuts {
  std::string name = "cms";
  double jet_pt_min = 25;
  double jet_eta_max = 2.5;
  int btag_bit = 0;
  double lepton_pt_min = 10;
  double lepton_eta_max = 2.5;
  std::optional<double> electron_isolation_max = 0.12;
  std::optional<double> muon_isolation_max = 0.25;
  double z_mass = 91.19;
  double z_distance_min = 15;
  int sr2l_jets_min = 4;
  int sr2l_b_jets_min = 2;
  double sr2l_ht_min = 280;
  int sr2l_either_jets_min = 6;
  int sr2l_either_b_jets_min = 3;
  int sr3l_jets_min = 3;
  int sr3l_b_jets_min = 2;
  double sr3l_ht_min = 200;
  int sr4l_jets_min = 2;
  int sr4l_b_jets_min = 1;
  int bsm_b_jets_min = 2;
  int bsm_light_jets_min = 1;
  std::optional<double> b_jet_eta_max;  // a tagged jet beyond it counts as a light one

  // These hold in every region.
  std::vector<double> lepton_pt_by_rank;
  double pair_mass_min = 0;  // of any two leptons of one flavour
  double met_min = 0;
  double met_delta_phi_min = 0;  // to every jet

  std::vector<std::pair<std::string, Bounds>> regions;  // after the built-in ones
  std::vector<std::string> only;                        // the regions to keep; all if empty

  /// "cms" or "bsm".
  static Cuts preset(const std::string& name);
};

/// Calls `visit(name, pointer to the member)` for each but `regions`.
template <class Visit>
void for_each_cut(Visit visit) {
#define FOURTOP_CUT(name) visit(#name, &Cuts::name)
  FOURTOP_CUT(name);
  FOURTOP_CUT(jet_pt_min);
  FOURTOP_CUT(jet_eta_max);
  FOURTOP_CUT(btag_bit);
  FOURTOP_CUT(lepton_pt_min);
  FOURTOP_CUT(lepton_eta_max);
  FOURTOP_CUT(electron_isolation_max);
  FOURTOP_CUT(muon_isolation_max);
  FOURTOP_CUT(z_mass);
  FOURTOP_CUT(z_distance_min);
  FOURTOP_CUT(sr2l_jets_min);
  FOURTOP_CUT(sr2l_b_jets_min);
  FOURTOP_CUT(sr2l_ht_min);
  FOURTOP_CUT(sr2l_either_jets_min);
  FOURTOP_CUT(sr2l_either_b_jets_min);
  FOURTOP_CUT(sr3l_jets_min);
  FOURTOP_CUT(sr3l_b_jets_min);
  FOURTOP_CUT(sr3l_ht_min);
  FOURTOP_CUT(sr4l_jets_min);
  FOURTOP_CUT(sr4l_b_jets_min);
  FOURTOP_CUT(bsm_b_jets_min);
  FOURTOP_CUT(bsm_light_jets_min);
  FOURTOP_CUT(b_jet_eta_max);
  FOURTOP_CUT(lepton_pt_by_rank);
  FOURTOP_CUT(pair_mass_min);
  FOURTOP_CUT(met_min);
  FOURTOP_CUT(met_delta_phi_min);
  FOURTOP_CUT(only);
#undef FOURTOP_CUT
}

/// Throws std::invalid_argument for cuts that make no sense.
Selection make_selection(const Cuts& cuts = {});

/// The events file keeps jets down to this share of the jet threshold.
inline constexpr double kStoredJetShare = 0.8;

/// Cuts passed by every event that a jet energy scale of up to 1 / kStoredJetShare would select.
Cuts loosened(Cuts cuts);

}  // namespace fourtop
