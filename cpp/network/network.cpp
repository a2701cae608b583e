#include "network/network.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "conv/cpu/transpose.hpp"

namespace fourtop::network {
namespace {

using Events = std::span<const std::int64_t>;

// Nodes plus edges of a block: with its weights and gradients it should fit in the L2 cache.
constexpr int kBlockRows = 240;
// Each share of a batch sums its own gradient, and the shares are then added in order.
constexpr int kEventsPerShare = 32, kMaxShares = 64;

Events share_of(Events events, std::size_t share, std::size_t shares) {
  const std::size_t begin = events.size() * share / shares;
  return events.subspan(begin, events.size() * (share + 1) / shares - begin);
}

template <class Work>
void for_blocks(const Dataset& dataset, Events events, Work work) {
  while (!events.empty()) {
    std::size_t size = 0;
    for (int rows = 0; size < events.size() && rows < kBlockRows; ++size) {
      rows += dataset.n_nodes(events[size]) + dataset.n_edges(events[size]);
    }
    work(events.first(size));
    events = events.subspan(size);
  }
}

int count_shares(const Dataset& dataset, Events events) {
  for (const std::int64_t event : events) {
    if (event < 0 || event >= dataset.n_events) {
      throw std::out_of_range("there is no event " + std::to_string(event));
    }
  }
  return static_cast<int>((events.size() + kEventsPerShare - 1) / kEventsPerShare);
}

}  // namespace

template <class T>
Network<T>::Network(Shape shape) : layout_(shape) {
  if (shape.width <= 0 || shape.width % conv::cpu::kRowAlignment != 0 || shape.depth <= 0 ||
      shape.node_features <= 0 || shape.edge_features <= 0) {
    throw std::invalid_argument("the fused network needs a layer, and a width that 16 divides");
  }
}

template <class T>
Weights<T> Network<T>::fold_queries(Model<T> model) {
  const Shape shape = layout_.shape;
  const int d = shape.width;
  T* query = edge_queries_.reserve(shape.depth * d);
  for (const Layout::Convolution& at : layout_.layers) {
    const T *matrix = model.parameters + at.edge, *attention = model.parameters + at.edge_attention;
    for (int i = 0; i < d; ++i) {
      *query++ = std::transform_reduce(attention, attention + d, matrix + i * d, T(0));
    }
  }
  const T *nodes = model.standardisation, *edges = nodes + 2 * shape.node_features;
  return {model.parameters,
          transposed_.data(),
          edge_queries_.data(),
          nodes,
          nodes + shape.node_features,
          edges,
          edges + shape.edge_features};
}

template <class T>
void Network<T>::unfold_queries(const T* parameters, T* gradient) const {
  const int d = layout_.shape.width;
  const auto& k = conv::cpu::kernels<T>();
  for (const Layout::Convolution& at : layout_.layers) {
    const std::vector<T> query(gradient + at.edge_attention, gradient + at.edge_attention + d);
    k.linear({query.data(), 1}, parameters + at.edge_attention, nullptr, {gradient + at.edge, d},
             d);
    k.linear({query.data(), d}, parameters + at.edge, nullptr, {gradient + at.edge_attention, d},
             1);
  }
}

template <class T>
void Network<T>::transpose(const T* parameters) {
  T* out = transposed_.reserve(layout_.size);
  const int d = layout_.shape.width;
  const auto flip = [&](std::int64_t at, int inputs) {
    conv::cpu::transpose(parameters + at, inputs, d, out + at);
  };
  flip(layout_.node_embedding.second.matrix, d);
  flip(layout_.edge_embedding.second.matrix, d);
  flip(layout_.head.first.matrix, 2 * d);
  for (const Layout::Convolution& at : layout_.layers) {
    flip(at.node, d);
    flip(at.update, d);
  }
}

template <class T>
template <class Work>
void Network<T>::for_shares(int shares, int threads, Work work) {
  while (std::ssize(blocks_) < threads) blocks_.push_back(std::make_unique<Block<T>>(layout_));
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (shares > 1)
  for (int share = 0; share < shares; ++share) {
    try {
      work(*blocks_[omp_get_thread_num()], share);
    } catch (...) {  // out of memory; an exception that left the region would end the process
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

template <class T>
void Network<T>::logits(Model<T> model, const Dataset& dataset, Events events, T* out,
                        int threads) {
  const int shares = count_shares(dataset, events);
  const Weights<T> weights = fold_queries(model);
  for_shares(shares, threads, [&](Block<T>& block, int share) {
    for_blocks(dataset, share_of(events, share, shares), [&](Events some) {
      block.forward(dataset, some, weights, false, {}, out + (some.data() - events.data()));
    });
  });
}

template <class T>
double Network<T>::loss(Model<T> model, const Dataset& dataset, Events events, Targets targets,
                        conv::Dropout dropout, T* gradient, int threads) {
  const int shares = std::clamp(count_shares(dataset, events), 1, kMaxShares);
  transpose(model.parameters);
  const Weights<T> weights = fold_queries(model);
  constexpr int kLine = conv::cpu::kRowAlignment;
  const std::int64_t size = (layout_.size + kLine - 1) / kLine * kLine;
  T* partials = partial_gradients_.reserve(shares * size);
  std::vector<double> losses(shares);

  for_shares(shares, threads, [&](Block<T>& block, int share) {
    std::fill_n(partials + share * size, size, T(0));
    double sum = 0;
    for_blocks(dataset, share_of(events, share, shares), [&](Events some) {
      conv::Dropout own = dropout;
      own.seed =
          conv::random_bits(static_cast<std::uint32_t>(some.data() - events.data()), own.seed);
      T logits[kBlockRows];  // each becomes its own gradient
      block.forward(dataset, some, weights, true, own, logits);
      for (std::size_t i = 0; i < some.size(); ++i) {
        const double logit = logits[i], label = targets.labels[some[i]];
        const double weight = targets.weights[some[i]] / static_cast<double>(events.size());
        const double odds = std::exp(-std::abs(logit));
        sum += weight * (std::max(logit, 0.0) - label * logit + std::log1p(odds));
        logits[i] = static_cast<T>(weight * ((logit < 0 ? odds : 1) / (1 + odds) - label));
      }
      block.backward(weights, logits, partials + share * size);
    });
    losses[share] = sum;
  });

  constexpr std::int64_t kPiece = 2048;
  const auto& k = conv::cpu::kernels<T>();
#pragma omp parallel for num_threads(threads) if (shares > 1)
  for (std::int64_t at = 0; at < size; at += kPiece) {
    for (int share = 1; share < shares; ++share) {
      k.add(partials + at, partials + share * size + at, std::min(kPiece, size - at));
    }
    std::copy_n(partials + at, std::min(kPiece, layout_.size - at), gradient + at);
  }
  unfold_queries(model.parameters, gradient);
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

template class Network<float>;
template class Network<double>;

}  // namespace fourtop::network
