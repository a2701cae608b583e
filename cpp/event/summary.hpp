#pragma once

#include "event/selection.hpp"

namespace fourtop {

/// What the fit needs to know of an event, besides its score and weights.
struct Summary {
  std::int32_t region;         // -1 for none
  std::int32_t signal_region;  // as Selection::signal_index
  std::int32_t n_jets, n_b_jets, n_leptons, charge;
  double ht, total_mass;
  // The paper's Eq. 18. One that needs an object which the event lacks is 0.
  float jet1_pt, jet2_pt, lepton1_pt, lepton2_pt;
  float ht_with_leptons, lepton_share, met;
  float jets_distance, leptons_distance, jet_lepton_distance;
};

void summarise(const EventTable& events, const Selection& selection, Summary* out);

}  // namespace fourtop
