// An event under another energy scale or resolution of some of its objects.
#pragma once

#include <limits>

#include "event/objects.hpp"

namespace fourtop {

struct Variation {
  bool moves_jets = false, moves_electrons = false, moves_muons = false;
  double size = 0;  // Each momentum is multiplied by 1 + size.
  /// The size has a sign of its own for each object, which its direction fixes. The mean of both
  /// signs of `size` then has the effect of any smearing of that width, to second order.
  bool is_smearing = false;
  double eta_min = 0, eta_max = std::numeric_limits<double>::infinity();  // of |eta|

  /// MET takes the recoil.
  void apply(std::span<Jet> jets, std::span<Lepton> leptons, Met& met) const;
};

}  // namespace fourtop
