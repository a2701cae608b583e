#pragma once

#include <cstdint>

namespace fourtop::conv {

/// Who belongs to which edge, listed from both sides. Every sum of the convolution then gathers,
/// which needs no atomics and gives the same bits in each run.
///
/// A slot is one (edge, node) membership, numbered in the order of the edges.
template <class Index>
struct BasicIncidence {
  int n_nodes, n_edges, n_slots;
  Index* edge_starts;  // n_edges + 1, into the slots
  Index* slot_nodes;   // n_slots
  Index* node_starts;  // n_nodes + 1, into the next two
  Index* node_slots;   // n_slots
  Index* node_edges;   // n_slots
};

using Incidence = BasicIncidence<const std::int32_t>;
using MutableIncidence = BasicIncidence<std::int32_t>;

inline std::int64_t packed_size(std::int64_t n_nodes, std::int64_t n_edges, std::int64_t n_slots) {
  return n_nodes + n_edges + 2 + 3 * n_slots;
}

/// Views one buffer of packed_size() integers as the five arrays, in the order above.
template <class Index>
BasicIncidence<Index> unpack(Index* packed, int n_nodes, int n_edges, int n_slots) {
  Index* slot_nodes = packed + n_edges + 1;
  Index* node_starts = slot_nodes + n_slots;
  Index* node_slots = node_starts + n_nodes + 1;
  return {n_nodes,    n_edges,     n_slots,    packed,
          slot_nodes, node_starts, node_slots, node_slots + n_slots};
}

/// Fills the nodes' side from the edges' side.
void list_edges_of_nodes(const MutableIncidence& incidence);

/// Fills `incidence` from (node, edge) pairs in any order. Throws std::out_of_range for a bad one.
void sort_pairs(const std::int64_t* nodes, const std::int64_t* edges,
                const MutableIncidence& incidence);

/// Throws std::out_of_range unless every index in `incidence` is safe to follow.
void check(const Incidence& incidence);

}  // namespace fourtop::conv
