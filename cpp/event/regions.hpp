// The signal regions of both papers, and the user's own.
#pragma once

#include "event/cuts.hpp"

namespace fourtop {

/// SR2l, SR3l and SR4l.
std::vector<Region> cms_regions(const Cuts& cuts);

/// 2SSDL and 3L.
std::vector<Region> bsm_regions(const Cuts& cuts);

Region own_region(const std::string& name, const Bounds& bounds, const Cuts& cuts);

}  // namespace fourtop
