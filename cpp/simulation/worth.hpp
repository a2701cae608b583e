#pragma once

#include <algorithm>
#include <cmath>

namespace fourtop {

/// The jets that count toward an event's worth.
inline constexpr double kCountedJetPt = 25, kCountedJetEta = 2.5;

/// How often weighted sampling aims to make an event with these jets, of which some have a tag,
/// relative to the tail that decides a fit. It moves errors between regions, and never a yield.
inline double worth(int jets, int tags) {
  constexpr int kTail = 12;  // of N_j + 2 N_b
  constexpr double kStep = 1.7, kFewTags = 0.3, kLeast = 0.02;
  const double by_size = std::pow(kStep, std::min(jets + 2 * tags - kTail, 0));
  return std::max(by_size * (tags < 2 ? kFewTags : 1), kLeast);
}

}  // namespace fourtop
