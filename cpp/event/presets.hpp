// The selections of the two papers, as the regions that a user could have written.
#pragma once

#include "event/region_cuts.hpp"

namespace fourtop {

struct Cuts;

/// The numbers in the presets' regions that have keys of their own: type, name and default.
/// They cannot be a base of `Cuts`, since PyROOT prints errors for an aggregate that has one.
#define FOURTOP_PRESET_PARAMETERS(X) \
  X(double, z_distance_min, 15)      \
  X(int, sr2l_jets_min, 4)           \
  X(int, sr2l_b_jets_min, 2)         \
  X(double, sr2l_ht_min, 280)        \
  X(int, sr2l_either_jets_min, 6)    \
  X(int, sr2l_either_b_jets_min, 3)  \
  X(int, sr3l_jets_min, 3)           \
  X(int, sr3l_b_jets_min, 2)         \
  X(double, sr3l_ht_min, 200)        \
  X(int, sr4l_jets_min, 2)           \
  X(int, sr4l_b_jets_min, 1)         \
  X(int, bsm_b_jets_min, 2)          \
  X(int, bsm_light_jets_min, 1)

/// Those that their `name` stands for. Throws std::invalid_argument unless it is cms, bsm or none.
std::vector<RegionCuts> preset_regions(const Cuts& cuts);

}  // namespace fourtop
