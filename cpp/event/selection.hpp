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
};

/// Object cuts, and regions that share no event.
struct Selection {
  std::function<void(const Event&, Objects&)> select_objects;
  std::vector<Region> regions;

  /// The index in `regions` of the event's region, or -1.
  int region_of(const Objects& objects) const {
    const auto passes = [&](const Cut& cut) { return cut.passes(objects); };
    for (std::size_t i = 0; i < regions.size(); ++i) {
      if (std::ranges::all_of(regions[i].cuts, passes)) return static_cast<int>(i);
    }
    return -1;
  }
};

}  // namespace fourtop
