// A region as data, with the keys of an analysis file's [selection.regions.NAME].
#pragma once

#include <map>
#include <string>
#include <vector>

namespace fourtop {

/// A quantity of regions.cpp with "_min" or "_max", which include their value, or with "_above".
using Bounds = std::map<std::string, double>;

struct RegionCuts {
  std::string name;
  Bounds bounds = {};
  std::vector<Bounds> any_of = {};  // If there are any, one of them must hold too.
  std::string cut = {};             // See expression.hpp.
  bool is_control = false;
};

}  // namespace fourtop
