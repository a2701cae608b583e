// The backward pass of a layer. Every sum is gathered in a fixed order, with no atomics, so the
// gradients are the same in each run. Names that start with d_ are gradients.
#pragma once

#include "conv/cuda/forward.hpp"

namespace fourtop::conv::cuda::FOURTOP_BUILD {

/// A warp for each node: back through LayerNorm to the residual, and on to U m.
template <class T>
struct NormaliseBackward {
  using S = Sum<T>;
  Layer<T> l;
  const S* scale;
  const T *slopes, *normed, *d_nodes_out;
  T *d_nodes, *d_inner;

  explicit NormaliseBackward(const Arguments& a)
      : l(a),
        scale(a["norm_scale"]),
        slopes(a["slopes"]),
        normed(a["normed"]),
        d_nodes_out(a["d_nodes_out"]),
        d_nodes(a["d_nodes"]),
        d_inner(a["d_inner"]) {}

  std::int64_t warps() const { return l.graph.n_nodes; }

  FOURTOP_WARP void operator()(std::int64_t node, int lane) const {
    const T *out = l.row(d_nodes_out, node), *standard = l.row(normed, node);
    S sum = 0, overlap = 0;
    for (int c = lane; c < l.width; c += kWarp) {
      sum += S(out[c]) * scale[c];
      overlap += S(out[c]) * scale[c] * S(standard[c]);
    }
    const S mean = warp_sum(sum) / S(l.width), along = warp_sum(overlap) / S(l.width);
    for (int c = lane; c < l.width; c += kWarp) {
      const S in = (S(out[c]) * scale[c] - mean - S(standard[c]) * along) * l.inverse_spreads[node];
      l.row(d_nodes, node)[c] = in;
      l.row(d_inner, node)[c] = in * S(l.row(slopes, node)[c]);
    }
  }
};

/// A warp for each edge: back through the messages and the softmax. d_edges_out may be null.
template <class T>
struct AttendBackward {
  using S = Sum<T>;
  Layer<T> l;
  const T *values, *d_messages, *d_edges_out;
  T* d_edges;
  S *d_slot_scores, *d_edge_scores;

  explicit AttendBackward(const Arguments& a)
      : l(a),
        values(a["values"]),
        d_messages(a["d_messages"]),
        d_edges_out(a["d_edges_out"]),
        d_edges(a["d_edges"]),
        d_slot_scores(a["d_slot_scores"]),
        d_edge_scores(a["d_edge_scores"]) {}

  std::int64_t warps() const { return l.graph.n_edges; }

  FOURTOP_WARP void operator()(std::int64_t edge, int lane) const {
    const int first = l.graph.edge_starts[edge], end = l.graph.edge_starts[edge + 1];
    T* own = l.row(d_edges, edge);
    for (int c = lane; c < l.width; c += kWarp) {
      S sum = d_edges_out ? S(l.row(d_edges_out, edge)[c]) : S(0);
      for (int slot = first; slot < end; ++slot) {
        sum += S(l.row(d_messages, l.graph.slot_nodes[slot])[c]) / S(end - first);
      }
      own[c] = sum;
    }
    // A lane reads back only the columns and the slots that it wrote.
    S mean = 0, total = 0;
    for (int slot = first; slot < end; ++slot) {
      const S d_attention = l.dot(own, l.row(values, l.graph.slot_nodes[slot]), lane);
      mean += l.attention[slot] * d_attention;
      if ((slot - first) % kWarp == lane) d_slot_scores[slot] = d_attention;
    }
    for (int slot = first + lane; slot < end; slot += kWarp) {
      const S slope = leaky_slope(l.score(l.edge_scores[edge], slot));
      total += d_slot_scores[slot] = l.attention[slot] * (d_slot_scores[slot] - mean) * slope;
    }
    total = warp_sum(total);
    if (lane == 0) d_edge_scores[edge] = total;
    for (int c = lane; c < l.width; c += kWarp) own[c] = S(own[c]) + total * l.edge_query[c];
  }
};

/// A warp for each node: the gradient of W_v h, from all its edges.
template <class T>
struct ProjectBackward {
  using S = Sum<T>;
  Layer<T> l;
  const T* d_edges;
  const S *attention_vector, *d_slot_scores, *d_edge_scores;
  T* d_values;
  S* d_node_scores;

  explicit ProjectBackward(const Arguments& a)
      : l(a),
        d_edges(a["d_edges"]),
        attention_vector(a["attention"]),
        d_slot_scores(a["d_slot_scores"]),
        d_edge_scores(a["d_edge_scores"]),
        d_values(a["d_values"]),
        d_node_scores(a["d_node_scores"]) {}

  std::int64_t warps() const { return l.graph.n_nodes; }

  FOURTOP_WARP void operator()(std::int64_t node, int lane) const {
    const int first = l.graph.node_starts[node], end = l.graph.node_starts[node + 1];
    for (int c = lane; c < l.width; c += kWarp) {
      S sum = 0, score = 0;
      for (int i = first; i < end; ++i) {
        const int slot = l.graph.node_slots[i], edge = l.graph.node_edges[i];
        // The values feed the new edges; d_edges also holds the old ones' path through the score.
        const S d_edge_out = S(l.row(d_edges, edge)[c]) - d_edge_scores[edge] * l.edge_query[c];
        sum += l.attention[slot] * d_edge_out;
        score += d_slot_scores[slot];
      }
      l.row(d_values, node)[c] = sum + score * attention_vector[l.width + c];
      if (c == 0) d_node_scores[node] = score;
    }
  }
};

/// The gradients of the edge query, the node query, and LayerNorm's scale and shift. Each warp sums
/// every `n_parts`th row into its own four rows of `parts`.
template <class T>
struct VectorGradients {
  using S = Sum<T>;
  Layer<T> l;
  int n_parts;
  const T *edges, *values, *normed, *d_nodes_out;
  const S *d_edge_scores, *d_node_scores;
  S* parts;

  explicit VectorGradients(const Arguments& a)
      : l(a),
        n_parts(a.size("n_parts")),
        edges(a["edges"]),
        values(a["values"]),
        normed(a["normed"]),
        d_nodes_out(a["d_nodes_out"]),
        d_edge_scores(a["d_edge_scores"]),
        d_node_scores(a["d_node_scores"]),
        parts(a["parts"]) {}

  std::int64_t warps() const { return n_parts; }

  FOURTOP_WARP void operator()(std::int64_t part, int lane) const {
    for (int c = lane; c < l.width; c += kWarp) {
      S sums[4] = {};
      for (std::int64_t edge = part; edge < l.graph.n_edges; edge += n_parts) {
        sums[0] += d_edge_scores[edge] * S(l.row(edges, edge)[c]);
      }
      for (std::int64_t node = part; node < l.graph.n_nodes; node += n_parts) {
        const S out = l.row(d_nodes_out, node)[c];
        sums[1] += d_node_scores[node] * S(l.row(values, node)[c]);
        sums[2] += out * S(l.row(normed, node)[c]);
        sums[3] += out;
      }
      for (int i = 0; i < 4; ++i) l.row(parts, 4 * part + i)[c] = sums[i];
    }
  }
};

}  // namespace fourtop::conv::cuda::FOURTOP_BUILD
