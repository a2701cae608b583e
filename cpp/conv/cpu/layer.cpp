#include "conv/cpu/layer.hpp"

#include <algorithm>
#include <functional>

#include "conv/cpu/buffer.hpp"
#include "conv/cpu/kernels.hpp"
#include "conv/cpu/schedule.hpp"
#include "conv/cpu/transpose.hpp"

namespace fourtop::conv::cpu {
namespace {

/// A share's sums of the weights' gradients; a tile of rows follows them in the scratch space.
std::int64_t count_sums(std::int64_t d) { return 2 * d * d + 4 * d; }
std::int64_t share_size(std::int64_t d) { return count_sums(d) + Schedule::kTile * d; }

/// The matrices are left in torch's layout, which is the one that the backward pass wants.
template <class T>
Layer<T> layer_of(const Problem<T>& problem, T* edge_query) {
  const Parameters<const T*>& p = problem.parameters;
  const int d = problem.stride;
  const std::int64_t n = problem.incidence.n_nodes;
  kernels<T>().linear({p.attention, d}, p.edge_weight, nullptr, {edge_query, d}, 1);
  return {.incidence = problem.incidence,
          .width = problem.width,
          .stride = d,
          .dropout = problem.dropout,
          .weights = {p.node_weight, p.update_weight, edge_query, p.attention + d, p.norm_scale,
                      p.norm_shift},
          .nodes = problem.inputs.nodes,
          .edges = problem.inputs.edges,
          .nodes_out = nullptr,
          .edges_out = nullptr,
          .values = problem.rows,
          .messages = problem.rows + n * d,
          .gelu_slopes = problem.rows + 2 * n * d,
          .normed = problem.rows + 3 * n * d,
          .node_scores = problem.scalars,
          .inverse_spreads = problem.scalars + n,
          .edge_scores = problem.scalars + 2 * n,
          .attention = problem.scalars + 2 * n + problem.incidence.n_edges};
}

template <class T>
void write_gradients(const Problem<T>& problem, const LayerWeights<T*>& sums, Parameters<T*> out) {
  const Kernels<T>& k = kernels<T>();
  const int d = problem.stride;
  transpose(sums.node, d, d, out.node_weight);
  transpose(sums.update, d, d, out.update_weight);
  transpose(problem.parameters.edge_weight, d, d, sums.node);
  k.linear({sums.edge_query, d}, sums.node, nullptr, {out.attention, d}, 1);
  k.linear({problem.parameters.attention, 1}, sums.edge_query, nullptr, {out.edge_weight, d}, d);
  std::copy_n(sums.node_query, d, out.attention + d);
  std::copy_n(sums.norm_scale, d, out.norm_scale);
  std::copy_n(sums.norm_shift, d, out.norm_shift);
}

/// Gives each share the layer with its own lookahead, over the arrays that a pass goes through.
template <class T>
class Shares {
 public:
  Shares(const Layer<T>& layer, int count, std::vector<const T*> of_nodes,
         std::vector<const T*> of_edges)
      : layers_(count, layer),
        lookaheads_(count),
        of_nodes_(std::move(of_nodes)),
        of_edges_(std::move(of_edges)) {}

  const Layer<T>& operator[](int share) const { return layers_[share]; }

  void operator()(Range nodes, Range edges, int share) {
    Lookahead& ahead = lookaheads_[share];
    layers_[share].ahead = &ahead;
    ahead.clear();
    for (const T* rows : of_edges_) ahead.add(rows, edges.begin, edges.end, layers_[share].stride);
    for (const T* rows : of_nodes_) ahead.add(rows, nodes.begin, nodes.end, layers_[share].stride);
  }

 private:
  std::vector<Layer<T>> layers_;
  std::vector<Lookahead> lookaheads_;
  std::vector<const T*> of_nodes_, of_edges_;
};

}  // namespace

template <class T>
void forward(const Problem<T>& problem, Features<T*> outputs, int threads) {
  const Kernels<T>& k = kernels<T>();
  const std::int64_t d = problem.stride;
  const Buffer<T> weights(2 * d * d + d);
  T *node = weights.data(), *update = node + d * d;
  Layer<T> layer = layer_of(problem, update + d * d);
  transpose(layer.weights.node, d, d, node);
  transpose(layer.weights.update, d, d, update);
  layer.weights.node = node;
  layer.weights.update = update;
  layer.nodes_out = outputs.nodes;
  layer.edges_out = outputs.edges;
  const Schedule schedule(problem.incidence);
  Shares<T> own(
      layer, schedule.shares(),
      {layer.nodes, layer.messages, layer.gelu_slopes, layer.normed, layer.nodes_out, layer.values},
      {layer.edges, layer.edges_out});
  const auto on_tiles = [&](auto phase) {
    return [&own, phase](Range tile, int share) { phase(own[share], tile); };
  };
  schedule.run(
      threads, [](int) {}, std::ref(own), on_tiles(k.project), on_tiles(k.attend),
      on_tiles(k.update));
}

std::int64_t scratch_size(int n_nodes, int n_edges, int n_slots, int stride) {
  return Schedule::count_shares(n_nodes, n_edges) * share_size(stride) + (n_nodes + 1LL) * stride +
         n_edges + n_slots;
}

template <class T>
void backward(const Problem<T>& problem, Features<const T*> outputs, Features<T*> inputs,
              Parameters<T*> parameters, T* scratch, int threads) {
  const Kernels<T>& k = kernels<T>();
  const int n_nodes = problem.incidence.n_nodes, n_edges = problem.incidence.n_edges;
  const Schedule schedule(problem.incidence);
  const int shares = schedule.shares();
  const std::int64_t d = problem.stride, n_sums = count_sums(d);
  T *edge_query = scratch + shares * share_size(d), *messages = edge_query + d;
  T *edge_scores = messages + n_nodes * d, *slot_scores = edge_scores + n_edges;
  const Layer<T> layer = layer_of(problem, edge_query);
  const LayerGradients<T> gradients{outputs.nodes, outputs.edges, inputs.nodes, inputs.edges,
                                    messages,      slot_scores,   edge_scores};
  const auto sums_of = [&](int share) {
    T *matrices = scratch + share * share_size(d), *vectors = matrices + 2 * d * d;
    return LayerWeights<T*>{matrices,    matrices + d * d, vectors,
                            vectors + d, vectors + 2 * d,  vectors + 3 * d};
  };
  Shares<T> own(layer, shares,
                {outputs.nodes, layer.normed, layer.gelu_slopes, inputs.nodes, layer.values,
                 layer.messages, layer.nodes, messages},
                {outputs.edges, inputs.edges, layer.edges});
  const auto on_tiles = [&](typename Kernels<T>::Backward phase) {
    return [&, phase](Range tile, int share) {
      phase(own[share], gradients, sums_of(share), tile, sums_of(share).node + n_sums);
    };
  };
  const auto clear = [&](int share) { std::fill_n(sums_of(share).node, n_sums, T(0)); };
  schedule.run(threads, clear, std::ref(own), on_tiles(k.update_backward),
               on_tiles(k.attend_backward), on_tiles(k.project_backward));
  for (int share = 1; share < shares; ++share) k.add(scratch, sums_of(share).node, n_sums);
  write_gradients(problem, sums_of(0), parameters);
}

template void forward(const Problem<float>&, Features<float*>, int);
template void forward(const Problem<double>&, Features<double*>, int);
template void backward(const Problem<float>&, Features<const float*>, Features<float*>,
                       Parameters<float*>, float*, int);
template void backward(const Problem<double>&, Features<const double*>, Features<double*>,
                       Parameters<double*>, double*, int);

}  // namespace fourtop::conv::cpu
