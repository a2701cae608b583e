// Features that keep the energy scale, and do not change when an event is turned about the beam or
// mirrored. docs/taggers.md lists them; python/fourtop/nn/columns.py names their columns.
#pragma once

#include "hypergraph/features.hpp"

namespace fourtop::hypergraph {

inline constexpr int kInvariantNodeFeatures = 18;
inline constexpr int kInvariantEdgeFeatures = 34;

/// As write_features, for the edges of Scheme::invariant.
void write_invariant_features(const Objects& objects, std::span<const Edge> edges, Rows out);

}  // namespace fourtop::hypergraph
