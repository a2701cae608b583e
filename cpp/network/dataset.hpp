#pragma once

#include <cstdint>

namespace fourtop::network {

/// The hypergraphs of many events, as hypergraph::fill writes them. It owns nothing.
struct Dataset {
  std::int64_t n_events;
  const std::int64_t *node_offsets, *edge_offsets, *member_offsets;
  const float *node_features, *edge_features;
  const std::int32_t *edge_sizes, *members;

  int n_nodes(std::int64_t event) const { return count(node_offsets, event); }
  int n_edges(std::int64_t event) const { return count(edge_offsets, event); }
  int n_members(std::int64_t event) const { return count(member_offsets, event); }

 private:
  static int count(const std::int64_t* offsets, std::int64_t event) {
    return static_cast<int>(offsets[event + 1] - offsets[event]);
  }
};

/// Throws std::invalid_argument unless the arrays, of these lengths, describe whole hypergraphs.
void check(const Dataset& dataset, std::int64_t n_nodes, std::int64_t n_edges,
           std::int64_t n_members);

}  // namespace fourtop::network
