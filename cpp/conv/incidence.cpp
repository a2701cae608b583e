#include "conv/incidence.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <string>

namespace fourtop::conv {
namespace {

// The first half of a counting sort: `starts` gets where each key's run ends, and filling the runs
// from their ends then leaves it holding where they start.
template <class Key>
void find_run_ends(const Key* keys, int n_keys, std::int32_t* starts, int n_runs) {
  std::fill_n(starts, n_runs + 1, 0);
  for (int i = 0; i < n_keys; ++i) ++starts[keys[i]];
  std::partial_sum(starts, starts + n_runs + 1, starts);
}

template <class Index>
void require_below(const Index* indices, int size, int bound, const char* what) {
  const auto is_outside = [bound](Index index) { return (index < 0) | (index >= bound); };
  int any = 0;  // no early exit, so that the loop is vectorised
  for (int i = 0; i < size; ++i) any |= is_outside(indices[i]);
  if (any) {
    throw std::out_of_range(std::string("hyperedge_index names ") + what + " " +
                            std::to_string(*std::find_if(indices, indices + size, is_outside)) +
                            ", but there are " + std::to_string(bound) + " " + what + "s");
  }
}

void require_starts(const std::int32_t* starts, int n_runs, int n_slots) {
  int falls = starts[0] != 0 || starts[n_runs] > n_slots;
  for (int i = 0; i < n_runs; ++i) falls |= starts[i] > starts[i + 1];
  if (falls) throw std::out_of_range("the incidence was made for other numbers of nodes or edges");
}

}  // namespace

void list_edges_of_nodes(const MutableIncidence& incidence) {
  find_run_ends(incidence.slot_nodes, incidence.n_slots, incidence.node_starts, incidence.n_nodes);
  for (int edge = incidence.n_edges - 1; edge >= 0; --edge) {
    const int first = incidence.edge_starts[edge];
    for (int slot = incidence.edge_starts[edge + 1] - 1; slot >= first; --slot) {
      const int place = --incidence.node_starts[incidence.slot_nodes[slot]];
      incidence.node_slots[place] = slot;
      incidence.node_edges[place] = edge;
    }
  }
}

void sort_pairs(const std::int64_t* nodes, const std::int64_t* edges,
                const MutableIncidence& incidence) {
  require_below(nodes, incidence.n_slots, incidence.n_nodes, "node");
  require_below(edges, incidence.n_slots, incidence.n_edges, "edge");
  find_run_ends(edges, incidence.n_slots, incidence.edge_starts, incidence.n_edges);
  for (int i = incidence.n_slots - 1; i >= 0; --i) {
    incidence.slot_nodes[--incidence.edge_starts[edges[i]]] = static_cast<std::int32_t>(nodes[i]);
  }
  list_edges_of_nodes(incidence);
}

void check(const Incidence& incidence) {
  require_starts(incidence.edge_starts, incidence.n_edges, incidence.n_slots);
  require_starts(incidence.node_starts, incidence.n_nodes, incidence.n_slots);
  const int used = incidence.edge_starts[incidence.n_edges];
  const int listed = incidence.node_starts[incidence.n_nodes];
  require_below(incidence.slot_nodes, used, incidence.n_nodes, "node");
  require_below(incidence.node_slots, listed, used, "slot");
  require_below(incidence.node_edges, listed, incidence.n_edges, "edge");
}

}  // namespace fourtop::conv
