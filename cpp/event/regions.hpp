// From a region's data to its cuts.
#pragma once

#include "event/cuts.hpp"

namespace fourtop {

/// With the cuts that hold in every region. Throws std::invalid_argument for an unknown bound.
Region make_region(const RegionCuts& region, const Cuts& cuts);

/// False only if no event can lie within both.
bool can_overlap(const Bounds& first, const Bounds& second);

}  // namespace fourtop
