// The two hypergraphs of an event: the paper's, and the one with invariant features.
#pragma once

#include <limits>

#include "hypergraph/invariant_features.hpp"

namespace fourtop::hypergraph {

struct Scheme {
  EdgeRules rules;
  int node_features, edge_features;
  void (*write)(const Objects&, std::span<const Edge>, Rows);

  static Scheme paper(double pair_radius, double triplet_radius) {
    return {{pair_radius, triplet_radius, false}, kNodeFeatures, kEdgeFeatures, write_features};
  }

  /// Every pair is an edge, and so is each lepton with MET. Triplets must look like a top.
  static Scheme invariant(double triplet_radius) {
    return {{std::numeric_limits<double>::infinity(), triplet_radius, true, true},
            kInvariantNodeFeatures,
            kInvariantEdgeFeatures,
            write_invariant_features};
  }
};

}  // namespace fourtop::hypergraph
