#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "event/objects.hpp"

namespace fourtop {

struct Cut {
  std::string name;
  std::function<bool(const Objects&)> passes;
};

struct Region {
  std::string name;
  std::vector<Cut> cuts;

  /// How many cuts the event passes before the first that it fails.
  std::size_t cuts_passed(const Objects& objects) const {
    return std::ranges::find_if(cuts, [&](const Cut& cut) { return !cut.passes(objects); }) -
           cuts.begin();
  }
};

/// Object cuts, and regions that share no event.
struct Selection {
  std::function<void(const Event&, Objects&)> select_objects;
  std::vector<Region> regions;

  /// The index in `regions` of the event's region, or -1.
  int region_of(const Objects& objects) const {
    for (std::size_t i = 0; i < regions.size(); ++i) {
      if (regions[i].cuts_passed(objects) == regions[i].cuts.size()) return static_cast<int>(i);
    }
    return -1;
  }
};

}  // namespace fourtop
