// One event's hypergraph, in memory of its own.
#pragma once

#include <stdexcept>

#include "hypergraph/scheme.hpp"

namespace fourtop {

struct Graph {
  std::vector<float> node_features, edge_features;
  std::vector<std::int32_t> edge_sizes, members;

  /// The finder has the scheme's rules.
  void build(const Objects& objects, const hypergraph::Scheme& scheme,
             hypergraph::EdgeFinder& finder) {
    const std::int64_t n_objects = objects.n_all_jets() + objects.n_leptons();
    if (n_objects > hypergraph::kMaxObjects)
      throw std::runtime_error(hypergraph::too_many_objects());
    const auto edges = finder.find(objects);
    std::int64_t n_members = 0;
    for (const hypergraph::Edge& edge : edges) n_members += edge.size();
    node_features.resize((n_objects + 1) * scheme.node_features);
    edge_features.resize(edges.size() * scheme.edge_features);
    edge_sizes.resize(edges.size());
    members.resize(n_members);
    scheme.write(objects, edges,
                 {node_features.data(), edge_features.data(), edge_sizes.data(), members.data()});
  }
};

}  // namespace fourtop
