// The forward pass of a layer, around the products W_v h and U m. A lane takes every 32nd column
// of its warp's row, so the warp's reads are contiguous.
#pragma once

#include "conv/cuda/arguments.hpp"
#include "conv/cuda/warp.hpp"

namespace fourtop::conv::cuda::FOURTOP_BUILD {

/// What every kernel of a layer knows. The scalars are those that the backward pass needs again.
template <class T>
struct Layer {
  using S = Sum<T>;

  Incidence graph;
  int width;
  S *node_scores, *inverse_spreads, *edge_scores, *attention, *edge_query;

  explicit Layer(const Arguments& a)
      : graph(a.incidence()),
        width(a.size("width")),
        node_scores(a["scalars"]),
        inverse_spreads(node_scores + graph.n_nodes),
        edge_scores(inverse_spreads + graph.n_nodes),
        attention(edge_scores + graph.n_edges),
        edge_query(attention + graph.n_slots) {}

  template <class Element>
  FOURTOP_WARP Element* row(Element* rows, std::int64_t index) const {
    return rows + index * width;
  }

  template <class A, class B>
  FOURTOP_WARP S dot(const A* a, const B* b, int lane) const {
    S sum = 0;
    for (int c = lane; c < width; c += kWarp) sum += S(a[c]) * S(b[c]);
    return warp_sum(sum);
  }

  FOURTOP_WARP S score(S of_edge, int slot) const {
    return of_edge + node_scores[graph.slot_nodes[slot]];
  }
};

/// A warp for each node's share of the attention score, and then one for each element of the query
/// that W_e folds into.
template <class T>
struct Project {
  Layer<T> l;
  const T* values;
  const Sum<T>*edge_weight, *attention_vector;

  explicit Project(const Arguments& a)
      : l(a),
        values(a["values"]),
        edge_weight(a["edge_weight"]),
        attention_vector(a["attention"]) {}

  std::int64_t warps() const { return std::int64_t{l.graph.n_nodes} + l.width; }

  FOURTOP_WARP void operator()(std::int64_t index, int lane) const {
    if (index < l.graph.n_nodes) {
      const Sum<T> score = l.dot(l.row(values, index), attention_vector + l.width, lane);
      if (lane == 0) l.node_scores[index] = score;
      return;
    }
    const std::int64_t column = index - l.graph.n_nodes;
    Sum<T> sum = 0;
    for (int o = lane; o < l.width; o += kWarp)
      sum += attention_vector[o] * l.row(edge_weight, o)[column];
    sum = warp_sum(sum);
    if (lane == 0) l.edge_query[column] = sum;
  }
};

/// A warp for each edge: the softmax over its members, and their weighted sum.
template <class T>
struct Attend {
  using S = Sum<T>;
  Layer<T> l;
  const T *values, *edges;
  T* edges_out;

  explicit Attend(const Arguments& a)
      : l(a), values(a["values"]), edges(a["edges"]), edges_out(a["edges_out"]) {}

  std::int64_t warps() const { return l.graph.n_edges; }

  FOURTOP_WARP void operator()(std::int64_t edge, int lane) const {
    const int first = l.graph.edge_starts[edge], end = l.graph.edge_starts[edge + 1];
    const S own = l.dot(l.row(edges, edge), l.edge_query, lane);
    if (lane == 0) l.edge_scores[edge] = own;

    S largest = -INFINITY, total = 0;
    for (int slot = first + lane; slot < end; slot += kWarp) {
      const S score = l.score(own, slot), logit = score * leaky_slope(score);
      l.attention[slot] = logit;
      largest = logit > largest ? logit : largest;
    }
    largest = warp_max(largest);
    for (int slot = first + lane; slot < end; slot += kWarp) {
      total += l.attention[slot] = exp(l.attention[slot] - largest);
    }
    total = warp_sum(total);
    for (int slot = first + lane; slot < end; slot += kWarp) l.attention[slot] /= total;
    sync_warp();

    for (int c = lane; c < l.width; c += kWarp) {
      S sum = l.row(edges, edge)[c];
      for (int slot = first; slot < end; ++slot) {
        sum += l.attention[slot] * S(l.row(values, l.graph.slot_nodes[slot])[c]);
      }
      l.row(edges_out, edge)[c] = sum;
    }
  }
};

/// A warp for each node: the sum over its edges.
template <class T>
struct Gather {
  using S = Sum<T>;
  Layer<T> l;
  const T* edges_out;
  T* messages;

  explicit Gather(const Arguments& a) : l(a), edges_out(a["edges_out"]), messages(a["messages"]) {}

  std::int64_t warps() const { return l.graph.n_nodes; }

  FOURTOP_WARP void operator()(std::int64_t node, int lane) const {
    const int first = l.graph.node_starts[node], end = l.graph.node_starts[node + 1];
    for (int c = lane; c < l.width; c += kWarp) {
      S sum = 0;
      for (int i = first; i < end; ++i) {
        const int edge = l.graph.node_edges[i];
        const int size = l.graph.edge_starts[edge + 1] - l.graph.edge_starts[edge];
        sum += S(l.row(edges_out, edge)[c]) / S(size);
      }
      l.row(messages, node)[c] = sum;
    }
  }
};

/// A warp for each node: GELU, dropout, the residual and LayerNorm. `slopes` comes in holding U m.
template <class T>
struct Normalise {
  using S = Sum<T>;
  Layer<T> l;
  Dropout dropout;
  int mask_stride;  // the CPU's row length, so that one seed drops the same elements on both
  const std::int64_t* seed;
  const T* nodes;
  const S *scale, *shift;
  T *slopes, *normed, *nodes_out;

  explicit Normalise(const Arguments& a)
      : l(a),
        dropout(a.dropout()),
        mask_stride(a.size("mask_stride")),
        seed(a["seed"]),
        nodes(a["nodes"]),
        scale(a["norm_scale"]),
        shift(a["norm_shift"]),
        slopes(a["slopes"]),
        normed(a["normed"]),
        nodes_out(a["nodes_out"]) {}

  std::int64_t warps() const { return l.graph.n_nodes; }

  struct Element {
    S value, slope;
  };

  /// Computed anew in each pass, since storing it as bfloat16 would round it.
  FOURTOP_WARP Element element(std::int64_t node, int c) const {
    const auto position = static_cast<std::uint32_t>(node * mask_stride + c);
    const bool kept = dropout.threshold == 0 ||
                      random_bits(position, static_cast<std::uint32_t>(*seed)) >= dropout.threshold;
    const S x = l.row(slopes, node)[c], gain = kept ? S(dropout.gain) : S(0);
    const S cdf = S(0.5) * (1 + erf(x * S(kInvSqrt2)));
    return {S(l.row(nodes, node)[c]) + gain * x * cdf,
            gain * (cdf + x * S(kInvSqrt2Pi) * exp(S(-0.5) * x * x))};
  }

  FOURTOP_WARP void operator()(std::int64_t node, int lane) const {
    S sum = 0, squares = 0;
    for (int c = lane; c < l.width; c += kWarp) sum += element(node, c).value;
    const S mean = warp_sum(sum) / S(l.width);
    for (int c = lane; c < l.width; c += kWarp) {
      const S centred = element(node, c).value - mean;
      squares += centred * centred;
    }
    const S inverse_spread = 1 / sqrt(warp_sum(squares) / S(l.width) + S(kNormEpsilon));
    if (lane == 0) l.inverse_spreads[node] = inverse_spread;
    for (int c = lane; c < l.width; c += kWarp) {
      const Element found = element(node, c);
      const S standard = (found.value - mean) * inverse_spread;
      l.row(slopes, node)[c] = found.slope;
      l.row(normed, node)[c] = standard;
      l.row(nodes_out, node)[c] = standard * scale[c] + shift[c];
    }
  }
};

}  // namespace fourtop::conv::cuda::FOURTOP_BUILD
