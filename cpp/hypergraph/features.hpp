// The features of one event's nodes and edges. docs/physics.md lists them.
#pragma once

#include "hypergraph/edges.hpp"

namespace fourtop::hypergraph {

inline constexpr int kNodeFeatures = 12;
inline constexpr int kEdgeFeatures = 5;

/// Where features go, row by row. `members` gets the nodes of each edge in turn.
struct Rows {
  float *node_features, *edge_features;
  std::int32_t *edge_sizes, *members;
};

/// `edges` are those that EdgeFinder gave for `objects`, which hold a jet.
void write_features(const Objects& objects, std::span<const Edge> edges, Rows out);

}  // namespace fourtop::hypergraph
