// Kernels with a warp for each event of a batch: cutting it from the data set, and pooling.
#pragma once

#include "conv/cuda/arguments.hpp"
#include "conv/cuda/warp.hpp"

namespace fourtop::conv::cuda::FOURTOP_BUILD {

/// Copies events from the data set, held as one hypergraph, into buffers of fixed capacity.
///
/// `plan` has four rows of n_events + 1: the events, with -1 for none, and where their nodes, edges
/// and slots start in the batch. Rows past the last event become nodes and edges with no members.
struct Cut {
  static constexpr int kPaddingWarps = 32;

  int n_events, node_width, edge_width;
  Incidence all;
  MutableIncidence batch;
  const std::int32_t *plan, *first_nodes, *first_edges;
  const float *all_nodes, *all_edges;
  float *nodes, *edges;

  explicit Cut(const Arguments& a)
      : n_events(a.size("n_events")),
        node_width(a.size("node_width")),
        edge_width(a.size("edge_width")),
        all(a.incidence("all_")),
        batch(a.incidence<std::int32_t>()),
        plan(a["plan"]),
        first_nodes(a["first_nodes"]),
        first_edges(a["first_edges"]),
        all_nodes(a["all_nodes"]),
        all_edges(a["all_edges"]),
        nodes(a["nodes"]),
        edges(a["edges"]) {}

  std::int64_t warps() const { return n_events + kPaddingWarps; }

  template <class T>
  FOURTOP_WARP static void copy(const T* from, T* to, std::int64_t count, T shift, int lane) {
    for (std::int64_t i = lane; i < count; i += kWarp) to[i] = from[i] + shift;
  }

  template <class T>
  FOURTOP_WARP static void fill(T* to, std::int64_t begin, std::int64_t end, T value, int thread) {
    for (std::int64_t i = begin + thread; i < end; i += kPaddingWarps * kWarp) to[i] = value;
  }

  FOURTOP_WARP void operator()(std::int64_t index, int lane) const {
    const std::int64_t step = n_events + 1, place = index < n_events ? index : n_events;
    const std::int64_t node = plan[step + place], edge = plan[2 * step + place];
    const int slot = plan[3 * step + place];
    if (index >= n_events) {
      const int thread = static_cast<int>(index - n_events) * kWarp + lane;
      fill(nodes, node * node_width, std::int64_t{batch.n_nodes} * node_width, 0.0f, thread);
      fill(edges, edge * edge_width, std::int64_t{batch.n_edges} * edge_width, 0.0f, thread);
      fill(batch.node_starts, node, batch.n_nodes + 1, slot, thread);
      fill(batch.edge_starts, edge, batch.n_edges + 1, slot, thread);
      return;
    }
    const int event = plan[index];
    if (event < 0) return;
    const std::int64_t from_node = first_nodes[event], n_nodes = first_nodes[event + 1] - from_node;
    const std::int64_t from_edge = first_edges[event], n_edges = first_edges[event + 1] - from_edge;
    const int from_slot = all.edge_starts[from_edge];
    const int n_slots = all.edge_starts[from_edge + n_edges] - from_slot, shift = slot - from_slot;
    copy(all_nodes + from_node * node_width, nodes + node * node_width, n_nodes * node_width, 0.0f,
         lane);
    copy(all_edges + from_edge * edge_width, edges + edge * edge_width, n_edges * edge_width, 0.0f,
         lane);
    copy(all.node_starts + from_node, batch.node_starts + node, n_nodes, shift, lane);
    copy(all.edge_starts + from_edge, batch.edge_starts + edge, n_edges, shift, lane);
    copy(all.node_slots + from_slot, batch.node_slots + slot, n_slots, shift, lane);
    copy(all.slot_nodes + from_slot, batch.slot_nodes + slot, n_slots, int(node - from_node), lane);
    copy(all.node_edges + from_slot, batch.node_edges + slot, n_slots, int(edge - from_edge), lane);
  }
};

/// Each event's row of `pooled` is the mean of its nodes, then their maximum; zero if it has none.
template <class T>
struct Pool {
  using S = Sum<T>;
  int n_events;
  std::int64_t width;
  const std::int32_t* starts;
  const T* nodes;
  T* pooled;

  explicit Pool(const Arguments& a)
      : n_events(a.size("n_events")),
        width(a.size("width")),
        starts(a["starts"]),
        nodes(a["nodes"]),
        pooled(a["pooled"]) {}

  std::int64_t warps() const { return n_events; }

  FOURTOP_WARP void operator()(std::int64_t event, int lane) const {
    const int first = starts[event], end = starts[event + 1];
    for (int c = lane; c < width; c += kWarp) {
      S sum = 0, largest = 0;
      for (int node = first; node < end; ++node) {
        const S x = nodes[node * width + c];
        sum += x;
        largest = node == first || x > largest ? x : largest;
      }
      pooled[2 * event * width + c] = end > first ? sum / S(end - first) : S(0);
      pooled[(2 * event + 1) * width + c] = largest;
    }
  }
};

/// Leaves alone the rows of d_nodes that belong to no event.
template <class T>
struct PoolBackward {
  using S = Sum<T>;
  Pool<T> p;
  const T* d_pooled;
  T* d_nodes;

  explicit PoolBackward(const Arguments& a)
      : p(a), d_pooled(a["d_pooled"]), d_nodes(a["d_nodes"]) {}

  std::int64_t warps() const { return p.n_events; }

  FOURTOP_WARP void operator()(std::int64_t event, int lane) const {
    const int first = p.starts[event], end = p.starts[event + 1];
    for (int c = lane; c < p.width; c += kWarp) {
      const std::int64_t mean = 2 * event * p.width + c, largest = mean + p.width;
      S unclaimed = d_pooled[largest];
      for (int node = first; node < end; ++node) {
        const bool wins = S(p.nodes[node * p.width + c]) == S(p.pooled[largest]);
        d_nodes[node * p.width + c] =
            S(d_pooled[mean]) / S(end - first) + (wins ? unclaimed : S(0));
        if (wins) unclaimed = 0;
      }
    }
  }
};

}  // namespace fourtop::conv::cuda::FOURTOP_BUILD
