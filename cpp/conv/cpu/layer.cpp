#include "conv/cpu/layer.hpp"

#include <algorithm>

#include "conv/cpu/buffer.hpp"
#include "conv/cpu/kernels.hpp"

namespace fourtop::conv::cpu {
namespace {

constexpr int kTile = 96;  // rows that go through a phase together, while they are in the cache
constexpr int kRowsPerShare = 512, kMaxShares = 64;

/// The work is cut into shares by its size alone, so the sums do not depend on the threads.
/// A power of two divides evenly among the usual numbers of them.
int count_shares(const Incidence& incidence) {
  const int rows = std::max(incidence.n_nodes, incidence.n_edges);
  int shares = 1;
  while (shares < kMaxShares && 2 * shares * kRowsPerShare <= rows) shares *= 2;
  return shares;
}

/// Call from a parallel region. Returns when all threads are done.
template <class Work>
void for_tiles(int rows, int shares, Work work) {
#pragma omp for schedule(static)
  for (int share = 0; share < shares; ++share) {
    const auto edge = [&](std::int64_t i) { return static_cast<int>(rows * i / shares); };
    const int end = edge(share + 1);
    for (int begin = edge(share); begin < end; begin += kTile) {
      work(Range{begin, std::min(begin + kTile, end)}, share);
    }
  }
}

}  // namespace

template <class T>
void forward(const Layer<T>& layer, int threads) {
  const Kernels<T>& k = kernels<T>();
  const int shares = count_shares(layer.incidence);
#pragma omp parallel num_threads(threads) if (shares > 1)
  {
    for_tiles(layer.incidence.n_nodes, shares, [&](Range rows, int) { k.project(layer, rows); });
    for_tiles(layer.incidence.n_edges, shares, [&](Range rows, int) { k.attend(layer, rows); });
    for_tiles(layer.incidence.n_nodes, shares, [&](Range rows, int) { k.update(layer, rows); });
  }
}

template <class T>
void backward(const Layer<T>& layer, const LayerGradients<T>& gradients,
              const LayerWeights<T*>& weights, int threads) {
  const Kernels<T>& k = kernels<T>();
  const int shares = count_shares(layer.incidence);
  const std::int64_t d = layer.stride, n_sums = 2 * d * d + 4 * d, size = n_sums + kTile * d;
  const Buffer<T> memory(shares * size);
  const auto sums_of = [&](int share) {
    T *matrices = memory.data() + share * size, *vectors = matrices + 2 * d * d;
    return LayerWeights<T*>{matrices,    matrices + d * d, vectors,
                            vectors + d, vectors + 2 * d,  vectors + 3 * d};
  };
  const auto run = [&](int rows, typename Kernels<T>::Backward phase) {
    for_tiles(rows, shares, [&](Range tile, int share) {
      phase(layer, gradients, sums_of(share), tile, memory.data() + share * size + n_sums);
    });
  };
#pragma omp parallel num_threads(threads) if (shares > 1)
  {
#pragma omp for schedule(static)
    for (int share = 0; share < shares; ++share) std::fill_n(sums_of(share).node, n_sums, T(0));
    run(layer.incidence.n_nodes, k.update_backward);
    run(layer.incidence.n_edges, k.attend_backward);
    run(layer.incidence.n_nodes, k.project_backward);
  }
  const LayerWeights<T*> total = sums_of(0);
  for (int share = 1; share < shares; ++share) k.add(total.node, sums_of(share).node, n_sums);
  std::copy_n(total.node, d * d, weights.node);
  std::copy_n(total.update, d * d, weights.update);
  std::copy_n(total.edge_query, d, weights.edge_query);
  std::copy_n(total.node_query, d, weights.node_query);
  std::copy_n(total.norm_scale, d, weights.norm_scale);
  std::copy_n(total.norm_shift, d, weights.norm_shift);
}

template void forward(const Layer<float>&, int);
template void forward(const Layer<double>&, int);
template void backward(const Layer<float>&, const LayerGradients<float>&,
                       const LayerWeights<float*>&, int);
template void backward(const Layer<double>&, const LayerGradients<double>&,
                       const LayerWeights<double*>&, int);

}  // namespace fourtop::conv::cpu
