#pragma once

#include <span>

#include "conv/cpu/buffer.hpp"
#include "conv/cpu/kernels.hpp"
#include "network/dataset.hpp"
#include "network/parameters.hpp"

namespace fourtop::network {

/// Takes a few events through the whole network and back on one thread, so that nothing between
/// the features and the gradient leaves the cache.
template <class T>
class Block {
 public:
  explicit Block(const Layout& layout) : layout_(layout) {}

  /// Writes a logit for each event. With `training`, keeps what backward() needs.
  void forward(const Dataset& dataset, std::span<const std::int64_t> events,
               const Weights<T>& weights, bool training, conv::Dropout dropout, T* logits);

  /// Adds to `gradient`. That of each folded edge query goes in the place of its edge attention.
  void backward(const Weights<T>& weights, const T* logit_gradients, T* gradient);

 private:
  /// The rows that pass through a two-layer perceptron.
  struct Perceptron {
    int rows;
    T *in, *hidden, *slopes, *out;
  };

  void allocate(bool training);
  void gather(const Dataset& dataset, std::span<const std::int64_t> events, const Weights<T>&);
  void hidden_layer(const Layout::Linear&, const Perceptron&, const Weights<T>&, conv::Dropout);
  void hidden_layer_backward(const Layout::Linear&, const Perceptron&, T* hidden_gradient,
                             T* gradient);
  void embedding_backward(const Layout::Perceptron&, const Perceptron&, const T* out_gradient,
                          const Weights<T>&, T* gradient);
  conv::cpu::LayerWeights<const T*> layer_weights(int layer, const T* matrices,
                                                  const Weights<T>&) const;

  const Layout& layout_;
  const conv::cpu::Kernels<T>* kernels_ = nullptr;
  conv::cpu::Buffer<T> memory_;
  conv::cpu::Buffer<std::int32_t> indices_;
  int n_slots_ = 0;
  std::vector<std::int32_t> event_starts_;
  Perceptron nodes_{}, edges_{}, head_{};
  std::vector<conv::cpu::Layer<T>> layers_;
  conv::cpu::LayerGradients<T> gradients_{};
  T *scratch_ = nullptr, *pooled_gradient_ = nullptr;
};

}  // namespace fourtop::network
