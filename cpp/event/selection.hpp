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
  bool is_control = false;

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

  /// Its index among the signal regions; -1 for a control region, or for none.
  int signal_index(int region) const {
    if (region < 0 || regions[region].is_control) return -1;
    return region - std::ranges::count_if(std::span(regions).first(region), &Region::is_control);
  }

  int n_signal_regions() const {
    return std::ssize(regions) - std::ranges::count_if(regions, &Region::is_control);
  }
};

}  // namespace fourtop
