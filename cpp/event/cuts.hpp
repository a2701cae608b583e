// The settings of a selection, with the keys of an analysis file's [selection].
#pragma once

#include <optional>

#include "event/presets.hpp"
#include "event/selection.hpp"

namespace fourtop {

/// The defaults are those of `cms`. A cut without a value takes the objects as the file has them.
struct Cuts {
  std::string name = "cms";  // of the preset whose regions come first
  double jet_pt_min = 25;
  double jet_eta_max = 2.5;
  int btag_bit = 0;
  double lepton_pt_min = 10;
  double lepton_eta_max = 2.5;
  std::optional<double> electron_isolation_max = 0.12;
  std::optional<double> muon_isolation_max = 0.25;
  double z_mass = 91.19;
#define FOURTOP_MEMBER(type, name, value) type name = value;
  FOURTOP_PRESET_PARAMETERS(FOURTOP_MEMBER)
#undef FOURTOP_MEMBER
  std::optional<double> b_jet_eta_max = {};  // A tagged jet beyond it counts as a light one.
  std::optional<double> b_jet_pt_min = {};   // Without it, b jets have the threshold of all jets.
  bool exclusive_object_cuts = false;        // The cuts on pT and eta leave out their own value.

  // A loose lepton passes these and is not selected. One without a value is as for the selected.
  std::optional<double> loose_lepton_pt_min = {};
  std::optional<double> loose_lepton_eta_max = {};
  std::optional<double> loose_electron_isolation_max = {};
  std::optional<double> loose_muon_isolation_max = {};

  // These hold in every region.
  std::vector<double> lepton_pt_by_rank = {};
  std::optional<int> loose_leptons_max = {};
  double pair_mass_min = 0;  // of any two leptons of one flavour
  double met_min = 0;
  double met_delta_phi_min = 0;  // to every jet
  std::string cut = {};          // See expression.hpp.

  std::vector<RegionCuts> regions = {};  // after the preset's
  std::vector<std::string> only = {};    // the regions to keep; all if empty

  /// "cms", "bsm", or "none", which has the objects of `cms` and no region.
  static Cuts preset(const std::string& name);

  /// The preset's regions and then `regions`, as far as `only` keeps them.
  std::vector<RegionCuts> all_regions() const;

  double softest_jet() const { return std::min(jet_pt_min, b_jet_pt_min.value_or(jet_pt_min)); }
};

/// Calls `visit(name, pointer to the member)` for each but `regions`.
template <class Visit>
void for_each_cut(Visit visit) {
#define FOURTOP_VISIT(type, name, value) visit(#name, &Cuts::name);
  FOURTOP_PRESET_PARAMETERS(FOURTOP_VISIT)
#undef FOURTOP_VISIT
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
  FOURTOP_CUT(b_jet_eta_max);
  FOURTOP_CUT(b_jet_pt_min);
  FOURTOP_CUT(exclusive_object_cuts);
  FOURTOP_CUT(loose_lepton_pt_min);
  FOURTOP_CUT(loose_lepton_eta_max);
  FOURTOP_CUT(loose_electron_isolation_max);
  FOURTOP_CUT(loose_muon_isolation_max);
  FOURTOP_CUT(lepton_pt_by_rank);
  FOURTOP_CUT(loose_leptons_max);
  FOURTOP_CUT(pair_mass_min);
  FOURTOP_CUT(met_min);
  FOURTOP_CUT(met_delta_phi_min);
  FOURTOP_CUT(cut);
  FOURTOP_CUT(only);
#undef FOURTOP_CUT
}

/// Throws std::invalid_argument for cuts that make no sense.
Selection make_selection(const Cuts& cuts = {});

/// The events file keeps jets down to this share of the jet threshold.
inline constexpr double kStoredJetShare = 0.8;

/// Cuts that an event has passed, if it passes these after each of its jets has been scaled by up
/// to 1 / `jet_share`. They name no preset: all regions are their own.
Cuts loosened(Cuts cuts, double jet_share = kStoredJetShare);

}  // namespace fourtop
