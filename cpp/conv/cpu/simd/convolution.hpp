// The phases of one layer, forward and backward.
#pragma once

#include "conv/cpu/simd/functions.hpp"
#include "conv/cpu/simd/matrix.hpp"

namespace fourtop::conv::cpu::FOURTOP_ISA {

/// `Width` is the row length where it is known when compiling and has no padding, else 0.
template <class T, int Width>
struct Convolution {
  static constexpr int kStep = kLanes<T>;
  static constexpr int kPanel = Width ? Width : kRowAlignment;
  using Part = Panel<T, kPanel>;
  using Gradients = LayerGradients<T>;
  using Sums = LayerWeights<T*>;

  FOURTOP_INLINE static int stride(const Layer<T>& l) { return Width ? Width : l.stride; }

  /// The zero padding must stay out of the variance.
  FOURTOP_INLINE static Vector<T> unpadded(Vector<T> x, int column, int width) {
    if (!Width && column + kStep > width) {
      for (int i = 0; i < kStep; ++i) x[i] = column + i < width ? x[i] : 0;
    }
    return x;
  }

  /// out = start + in * matrix, where `start` may be null.
  static void transform(const Layer<T>& l, const T* in, const T* matrix, const T* start, T* out,
                        Range rows) {
    const int d = stride(l);
    product<T>({in, d, 1, matrix, start, d, out, rows.end - rows.begin, d, d, l.ahead});
  }

  /// matrix += in^T * gradient.
  static void accumulate(const Layer<T>& l, const T* in, const T* gradient, T* matrix, Range rows) {
    const int d = stride(l);
    product<T>({in, 1, d, gradient, matrix, d, matrix, d, rows.end - rows.begin, d, l.ahead});
  }

  static void project(const Layer<T>& l, Range nodes) {
    const int d = stride(l);
    const std::int64_t first = std::int64_t{nodes.begin} * d;
    transform(l, l.nodes + first, l.weights.node, nullptr, l.values + first, nodes);
    for (std::int64_t node = nodes.begin; node < nodes.end; ++node) {
      l.node_scores[node] = dot(l.values + node * d, l.weights.node_query, d);
    }
  }

  static void attend(const Layer<T>& layer, Range edges) {
    const Layer<T> l = layer;  // a copy, which stores through its pointers cannot change
    const std::int64_t d = stride(l);
    const std::int32_t *starts = l.incidence.edge_starts, *members = l.incidence.slot_nodes;
    for (int edge = edges.begin; edge < edges.end; ++edge) {
      l.edge_scores[edge] = dot(l.edges + edge * d, l.weights.edge_query, stride(l));
    }
    for (int edge = edges.begin; edge < edges.end; ++edge) {
      T largest = -__builtin_inff();
      for (int slot = starts[edge]; slot < starts[edge + 1]; ++slot) {
        const T score = l.edge_scores[edge] + l.node_scores[members[slot]];
        const T leaked = score * T(kLeakySlope), logit = score > leaked ? score : leaked;
        l.attention[slot] = logit;
        largest = logit > largest ? logit : largest;
      }
      for (int slot = starts[edge]; slot < starts[edge + 1]; ++slot) l.attention[slot] -= largest;
    }
    exponentiate(l.attention + starts[edges.begin], starts[edges.end] - starts[edges.begin]);
    for (int edge = edges.begin; edge < edges.end; ++edge) {
      const int first = starts[edge], end = starts[edge + 1];
      T total = 0;
      for (int slot = first; slot < end; ++slot) total += l.attention[slot];
      for (int slot = first; slot < end; ++slot) l.attention[slot] /= total;
      for (int c = 0; c < d; c += kPanel) {
        Part sum(l.edges + edge * d + c);
        for (int slot = first; slot < end; ++slot) {
          sum.add(l.attention[slot], l.values + members[slot] * d + c);
        }
        sum.write(l.edges_out + edge * d + c);
      }
    }
  }

  static void gather_messages(const Layer<T>& l, Range nodes) {
    const std::int64_t d = stride(l);
    const Incidence g = l.incidence;
    for (int node = nodes.begin; node < nodes.end; ++node) {
      for (int c = 0; c < d; c += kPanel) {
        Part sum;
        for (int i = g.node_starts[node]; i < g.node_starts[node + 1]; ++i) {
          const int edge = g.node_edges[i], size = g.edge_starts[edge + 1] - g.edge_starts[edge];
          sum.add(T(1) / T(size), l.edges_out + edge * d + c);
        }
        sum.write(l.messages + node * d + c);
      }
    }
  }

  static void normalise(const Layer<T>& layer, Range nodes) {
    const Layer<T> l = layer;
    const int d = stride(l);
    const T share = T(1) / T(l.width);
    for (std::int64_t node = nodes.begin; node < nodes.end; ++node) {
      const T* in = l.nodes + node * d;
      T* row = l.nodes_out + node * d;
      Vector<T> sum{}, squares{};
      for (int c = 0; c < d; c += kStep) sum += load(row + c) + load(in + c);
      const T mean = sum_lanes<T>(sum) * share;
      for (int c = 0; c < d; c += kStep) {
        const Vector<T> centred = unpadded(load(row + c) + load(in + c) - mean, c, l.width);
        squares += centred * centred;
        store(row + c, centred);
      }
      l.inverse_spreads[node] = 1 / square_root(sum_lanes<T>(squares) * share + T(kNormEpsilon));
    }
    for (std::int64_t node = nodes.begin; node < nodes.end; ++node) {
      const T inverse_spread = l.inverse_spreads[node];
      T* row = l.nodes_out + node * d;
      for (int c = 0; c < d; c += kStep) {
        const Vector<T> normed = load(row + c) * inverse_spread;
        if (l.normed) store(l.normed + node * d + c, normed);
        store(row + c, normed * load(l.weights.norm_scale + c) + load(l.weights.norm_shift + c));
      }
    }
  }

  static void update(const Layer<T>& l, Range nodes) {
    const int d = stride(l), rows = nodes.end - nodes.begin;
    const std::int64_t first = std::int64_t{nodes.begin} * d;
    gather_messages(l, nodes);
    transform(l, l.messages + first, l.weights.update, nullptr, l.nodes_out + first, nodes);
    activate(l.nodes_out + first, l.gelu_slopes ? l.gelu_slopes + first : nullptr,
             std::int64_t{rows} * d, l.dropout, first);
    normalise(l, nodes);
  }

  /// Sets the gradient of the nodes through the residual, and in `inner` that of U's output.
  static void normalise_backward(const Layer<T>& layer, const Gradients& gradients,
                                 const Sums& sums, Range nodes, T* inner) {
    const Layer<T> l = layer;
    const Gradients g = gradients;
    const std::int64_t d = stride(l);
    const T share = T(1) / T(l.width);
    for (int c = 0; c < d; c += kStep) {
      Vector<T> scale{}, shift{};
      for (int node = nodes.begin; node < nodes.end; ++node) {
        const Vector<T> out = load(g.nodes_out + node * d + c);
        scale += out * load(l.normed + node * d + c);
        shift += out;
      }
      store(sums.norm_scale + c, load(sums.norm_scale + c) + scale);
      store(sums.norm_shift + c, load(sums.norm_shift + c) + shift);
    }
    for (int node = nodes.begin; node < nodes.end; ++node, inner += d) {
      const T *out = g.nodes_out + node * d, *normed = l.normed + node * d;
      Vector<T> sum{}, overlap{};
      for (int c = 0; c < d; c += kStep) {
        const Vector<T> scaled = load(out + c) * load(l.weights.norm_scale + c);
        sum += scaled;
        overlap += scaled * load(normed + c);
      }
      const T mean = sum_lanes<T>(sum) * share, along = sum_lanes<T>(overlap) * share;
      const T inverse_spread = l.inverse_spreads[node];
      for (int c = 0; c < d; c += kStep) {
        const Vector<T> scaled = load(out + c) * load(l.weights.norm_scale + c);
        const Vector<T> in = (scaled - mean - load(normed + c) * along) * inverse_spread;
        store(g.nodes + node * d + c, in);
        store(inner + c, in * load(l.gelu_slopes + node * d + c));
      }
    }
  }

  static void update_backward(const Layer<T>& l, const Gradients& g, const Sums& sums, Range nodes,
                              T* scratch) {
    const std::int64_t first = std::int64_t{nodes.begin} * stride(l);
    normalise_backward(l, g, sums, nodes, scratch);
    accumulate(l, l.messages + first, scratch, sums.update, nodes);
    transform(l, scratch, l.weights.update, nullptr, g.messages + first, nodes);
  }

  static void attend_backward(const Layer<T>& layer, const Gradients& gradients, const Sums& sums,
                              Range edges, T*) {
    const Layer<T> l = layer;
    const Gradients g = gradients;
    const std::int64_t d = stride(l);
    const std::int32_t *starts = l.incidence.edge_starts, *members = l.incidence.slot_nodes;
    for (int edge = edges.begin; edge < edges.end; ++edge) {
      const int first = starts[edge], end = starts[edge + 1];
      T* row = g.edges + edge * d;
      for (int c = 0; c < d; c += kPanel) {
        Part sum = g.edges_out ? Part(g.edges_out + edge * d + c) : Part();
        for (int slot = first; slot < end; ++slot) {
          sum.add(T(1) / T(end - first), g.messages + members[slot] * d + c);
        }
        sum.write(row + c);
      }
      for (int slot = first; slot < end; ++slot) {
        g.slot_scores[slot] = dot(row, l.values + members[slot] * d, stride(l));
      }
    }
    for (int edge = edges.begin; edge < edges.end; ++edge) {
      const int first = starts[edge], end = starts[edge + 1];
      T mean = 0, total = 0;
      for (int slot = first; slot < end; ++slot) mean += l.attention[slot] * g.slot_scores[slot];
      for (int slot = first; slot < end; ++slot) {
        // A table, since the sign is a coin toss that a branch would mispredict.
        static constexpr T kSlopes[2] = {T(kLeakySlope), 1};
        const T slope = kSlopes[l.edge_scores[edge] + l.node_scores[members[slot]] > 0];
        total += g.slot_scores[slot] = l.attention[slot] * (g.slot_scores[slot] - mean) * slope;
      }
      g.edge_scores[edge] = total;
    }
    for (int c = 0; c < d; c += kPanel) {
      Part query(sums.edge_query + c);
      for (int edge = edges.begin; edge < edges.end; ++edge) {
        query.add(g.edge_scores[edge], l.edges + edge * d + c);
        add_scaled(g.edges + edge * d + c, g.edge_scores[edge], l.weights.edge_query + c, kPanel);
      }
      query.write(sums.edge_query + c);
    }
  }

  static void project_backward(const Layer<T>& layer, const Gradients& gradients, const Sums& sums,
                               Range nodes, T* scratch) {
    const Layer<T> l = layer;
    const Gradients g = gradients;
    const std::int64_t d = stride(l);
    for (int c = 0; c < d; c += kPanel) {
      Part query(sums.node_query + c);
      for (int node = nodes.begin; node < nodes.end; ++node) {
        Part sum;
        T score = 0, surplus = 0;
        for (int i = l.incidence.node_starts[node]; i < l.incidence.node_starts[node + 1]; ++i) {
          const int slot = l.incidence.node_slots[i], edge = l.incidence.node_edges[i];
          sum.add(l.attention[slot], g.edges + edge * d + c);
          score += g.slot_scores[slot];
          surplus += l.attention[slot] * g.edge_scores[edge];
        }
        // The values feed the new edges; g.edges also holds the old edges' path through the score.
        sum.add(-surplus, l.weights.edge_query + c);
        sum.add(score, l.weights.node_query + c);
        sum.write(scratch + (node - nodes.begin) * d + c);
        query.add(score, l.values + node * d + c);
      }
      query.write(sums.node_query + c);
    }
    const std::int64_t first = nodes.begin * d;
    accumulate(l, l.nodes + first, scratch, sums.node, nodes);
    transform(l, scratch, l.weights.node, g.nodes + first, g.nodes + first, nodes);
  }
};

}  // namespace fourtop::conv::cpu::FOURTOP_ISA
