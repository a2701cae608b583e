// The whole H-GNN on the CPU, without torch. No result depends on the number of threads.
#pragma once

#include "network/block.hpp"

namespace fourtop::network {

/// The parameters (see Layout), and the standardisation as four runs: the nodes' means, the
/// inverse of their spreads, and the same for the edges.
template <class T>
struct Model {
  const T *parameters, *standardisation;
};

/// The weighted binary cross-entropy of a batch. Both arrays are indexed by event.
struct Targets {
  const float *labels, *weights;
};

/// Holds working memory, so one object serves one call at a time.
template <class T>
class Network {
 public:
  explicit Network(Shape shape);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  const Layout& layout() const { return layout_; }

  void logits(Model<T> model, const Dataset& dataset, std::span<const std::int64_t> events, T* out,
              int threads);

  /// Returns the mean of weight times loss over `events`, and writes its gradient.
  double loss(Model<T> model, const Dataset& dataset, std::span<const std::int64_t> events,
              Targets targets, conv::Dropout dropout, T* gradient, int threads);

 private:
  Weights<T> fold_queries(Model<T> model);
  void transpose(const T* parameters);
  void unfold_queries(const T* parameters, T* gradient) const;
  template <class Work>
  void for_shares(int shares, int threads, Work work);

  Layout layout_;
  std::vector<std::unique_ptr<Block<T>>> blocks_;
  conv::cpu::Buffer<T> edge_queries_, transposed_, partial_gradients_;
};

}  // namespace fourtop::network
