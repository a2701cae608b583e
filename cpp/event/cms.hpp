// The multilepton selection of the SMEFT analysis.
#pragma once

#include "event/selection.hpp"

namespace fourtop::cms {

struct Cuts {
  double jet_pt_min = 25;
  double jet_eta_max = 2.5;
  int btag_bit = 0;
  double lepton_pt_min = 10;
  double lepton_eta_max = 2.5;
  double electron_isolation_max = 0.12;
  double muon_isolation_max = 0.25;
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
};

/// Calls `visit(name, pointer to the member)` for each.
template <class Visit>
void for_each_cut(Visit visit) {
#define FOURTOP_CUT(name) visit(#name, &Cuts::name)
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
#undef FOURTOP_CUT
}

/// Regions SR2l, SR3l and SR4l.
Selection selection(const Cuts& cuts = {});

/// The events file keeps jets down to this share of the jet threshold.
inline constexpr double kStoredJetShare = 0.8;

/// Cuts passed by every event that a jet energy scale of up to 1 / kStoredJetShare would select.
Cuts loosened(Cuts cuts);

}  // namespace fourtop::cms
