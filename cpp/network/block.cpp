#include "network/block.hpp"

#include <algorithm>
#include <numeric>

namespace fourtop::network {
namespace {

template <class T>
T* standardise(const float* features, int rows, int width, const T* mean, const T* scale, T* out) {
  for (int row = 0; row < rows; ++row, features += width, out += width) {
    for (int c = 0; c < width; ++c) out[c] = (features[c] - mean[c]) * scale[c];
  }
  return out;
}

conv::Dropout next_site(conv::Dropout& dropout) {
  dropout.seed = conv::random_bits(1u, dropout.seed);
  return dropout;
}

}  // namespace

template <class T>
void Block<T>::allocate(bool training) {
  const Shape shape = layout_.shape;
  const std::int64_t d = shape.width, n = nodes_.rows, e = edges_.rows, events = head_.rows;
  std::int32_t* packed = indices_.reserve(conv::packed_size(n, e, n_slots_));
  const auto incidence =
      conv::unpack<const std::int32_t>(packed, nodes_.rows, edges_.rows, n_slots_);
  layers_.resize(shape.depth);

  const auto carve = [&](T* base) {
    std::int64_t used = 0;
    const auto take = [&](std::int64_t size) {
      T* start = base ? base + used : nullptr;
      constexpr int kLine = conv::cpu::kRowAlignment;
      used += (size + kLine - 1) / kLine * kLine;
      return start;
    };
    const auto keep = [&](std::int64_t size) { return training ? take(size) : nullptr; };
    nodes_ = {nodes_.rows, take(n * shape.node_features), take(n * d), keep(n * d), take(n * d)};
    edges_ = {edges_.rows, take(e * shape.edge_features), take(e * d), keep(e * d), take(e * d)};
    head_ = {head_.rows, take(events * 2 * d), take(events * d), keep(events * d), nullptr};
    T *node_rows = nodes_.out, *edge_rows = edges_.out, *spare_nodes = nodes_.hidden;
    for (auto& layer : layers_) {
      if (training || &layer == layers_.data()) {
        layer.values = take(n * d);
        layer.messages = take(n * d);
        layer.gelu_slopes = keep(n * d);
        layer.normed = keep(n * d);
        layer.node_scores = take(n);
        layer.inverse_spreads = take(n);
        layer.edge_scores = take(e);
        layer.attention = take(n_slots_);
      } else {
        layer = layers_.front();
      }
      layer.incidence = incidence;
      layer.width = layer.stride = shape.width;
      layer.nodes = node_rows;
      layer.edges = edge_rows;
      // Inference updates the edges in place, and lets the nodes alternate between two buffers.
      if (training) {
        node_rows = take(n * d);
        edge_rows = take(e * d);
      } else {
        std::swap(node_rows, spare_nodes);
      }
      layer.nodes_out = node_rows;
      layer.edges_out = edge_rows;
    }
    // Once the forward pass is over, nothing reads the last layer's edges.
    gradients_ = {nullptr, nullptr, keep(n * d), edge_rows, keep(n * d), keep(n_slots_), keep(e)};
    scratch_ = keep(std::max(n, e) * d);
    pooled_gradient_ = keep(events * 2 * d);
    return used;
  };
  carve(memory_.reserve(carve(nullptr)));
}

template <class T>
void Block<T>::gather(const Dataset& data, std::span<const std::int64_t> events,
                      const Weights<T>& w) {
  const int node_width = layout_.shape.node_features, edge_width = layout_.shape.edge_features;
  const auto incidence = conv::unpack(indices_.data(), nodes_.rows, edges_.rows, n_slots_);
  std::int32_t *edge_start = incidence.edge_starts, *slot = incidence.slot_nodes;
  T *node_row = nodes_.in, *edge_row = edges_.in;
  *edge_start = 0;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const std::int64_t event = events[i], first_edge = data.edge_offsets[event];
    node_row = standardise(data.node_features + data.node_offsets[event] * node_width,
                           data.n_nodes(event), node_width, w.node_mean, w.node_scale, node_row);
    edge_row = standardise(data.edge_features + first_edge * edge_width, data.n_edges(event),
                           edge_width, w.edge_mean, w.edge_scale, edge_row);
    const std::int32_t *sizes = data.edge_sizes + first_edge,
                       *members = data.members + data.member_offsets[event];
    edge_start = std::inclusive_scan(sizes, sizes + data.n_edges(event), edge_start + 1,
                                     std::plus{}, *edge_start) -
                 1;
    slot = std::transform(members, members + data.n_members(event), slot,
                          [first = event_starts_[i]](int member) { return first + member; });
  }
  conv::list_edges_of_nodes(incidence);
}

template <class T>
conv::cpu::LayerWeights<const T*> Block<T>::layer_weights(int layer, const T* matrices,
                                                          const Weights<T>& w) const {
  const Layout::Convolution& at = layout_.layers[layer];
  return {matrices + at.node,
          matrices + at.update,
          w.edge_queries + layer * layout_.shape.width,
          w.values + at.node_attention,
          w.values + at.norm_scale,
          w.values + at.norm_shift};
}

template <class T>
void Block<T>::hidden_layer(const Layout::Linear& at, const Perceptron& p, const Weights<T>& w,
                            conv::Dropout dropout) {
  kernels_->linear({p.in, at.inputs}, w.values + at.matrix, w.values + at.bias,
                   {p.hidden, at.outputs}, p.rows);
  kernels_->activate(p.hidden, p.slopes, std::int64_t{p.rows} * at.outputs, dropout, 0);
}

template <class T>
void Block<T>::forward(const Dataset& dataset, std::span<const std::int64_t> events,
                       const Weights<T>& w, bool training, conv::Dropout dropout, T* logits) {
  kernels_ = &conv::cpu::kernels<T>();
  event_starts_.assign(1, 0);
  edges_.rows = n_slots_ = 0;
  for (const std::int64_t event : events) {
    event_starts_.push_back(event_starts_.back() + dataset.n_nodes(event));
    edges_.rows += dataset.n_edges(event);
    n_slots_ += dataset.n_members(event);
  }
  nodes_.rows = event_starts_.back();
  head_.rows = static_cast<int>(events.size());
  allocate(training);
  gather(dataset, events, w);

  const int d = layout_.shape.width;
  const auto embed = [&](const Layout::Perceptron& at, const Perceptron& p) {
    hidden_layer(at.first, p, w, next_site(dropout));
    kernels_->linear({p.hidden, d}, w.values + at.second.matrix, w.values + at.second.bias,
                     {p.out, d}, p.rows);
  };
  embed(layout_.node_embedding, nodes_);
  embed(layout_.edge_embedding, edges_);
  for (int i = 0; i < layout_.shape.depth; ++i) {
    conv::cpu::Layer<T>& layer = layers_[i];
    layer.weights = layer_weights(i, w.values, w);
    layer.dropout = next_site(dropout);
    kernels_->project(layer, {0, nodes_.rows});
    kernels_->attend(layer, {0, edges_.rows});
    kernels_->update(layer, {0, nodes_.rows});
  }
  kernels_->pool({layers_.back().nodes_out, d}, event_starts_.data(), head_.rows, head_.in);
  hidden_layer(layout_.head.first, head_, w, next_site(dropout));
  const Layout::Linear& last = layout_.head.second;
  for (int i = 0; i < head_.rows; ++i) {
    const T* hidden = head_.hidden + i * d;
    logits[i] =
        std::transform_reduce(hidden, hidden + d, w.values + last.matrix, w.values[last.bias]);
  }
}

template <class T>
void Block<T>::hidden_layer_backward(const Layout::Linear& at, const Perceptron& p,
                                     T* hidden_gradient, T* gradient) {
  kernels_->multiply(hidden_gradient, p.slopes, std::int64_t{p.rows} * at.outputs);
  kernels_->linear_gradients({p.in, at.inputs}, {hidden_gradient, at.outputs}, p.rows,
                             gradient + at.matrix, gradient + at.bias);
}

template <class T>
void Block<T>::embedding_backward(const Layout::Perceptron& at, const Perceptron& p,
                                  const T* out_gradient, const Weights<T>& w, T* gradient) {
  const int d = layout_.shape.width;
  kernels_->linear_gradients({p.hidden, d}, {out_gradient, d}, p.rows, gradient + at.second.matrix,
                             gradient + at.second.bias);
  kernels_->linear({out_gradient, d}, w.transposed + at.second.matrix, nullptr, {scratch_, d},
                   p.rows);
  hidden_layer_backward(at.first, p, scratch_, gradient);
}

template <class T>
void Block<T>::backward(const Weights<T>& w, const T* logit_gradients, T* gradient) {
  const int d = layout_.shape.width, events = head_.rows;
  const Layout::Perceptron& head = layout_.head;
  kernels_->linear_gradients({logit_gradients, 1}, {head_.hidden, d}, events,
                             gradient + head.second.matrix, nullptr);
  gradient[head.second.bias] += std::accumulate(logit_gradients, logit_gradients + events, T(0));
  kernels_->linear({logit_gradients, 1}, w.values + head.second.matrix, nullptr, {scratch_, d},
                   events);
  hidden_layer_backward(head.first, head_, scratch_, gradient);
  kernels_->linear({scratch_, d}, w.transposed + head.first.matrix, nullptr,
                   {pooled_gradient_, 2 * d}, events);
  kernels_->pool_backward({layers_.back().nodes_out, d}, event_starts_.data(), events, head_.in,
                          pooled_gradient_, gradients_.nodes);

  gradients_.nodes_out = gradients_.nodes;
  for (int i = layout_.shape.depth - 1; i >= 0; --i) {
    const Layout::Convolution& at = layout_.layers[i];
    const conv::cpu::LayerWeights<T*> sums = {
        gradient + at.node,           gradient + at.update,     gradient + at.edge_attention,
        gradient + at.node_attention, gradient + at.norm_scale, gradient + at.norm_shift};
    conv::cpu::Layer<T>& layer = layers_[i];
    layer.weights = layer_weights(i, w.transposed, w);
    kernels_->update_backward(layer, gradients_, sums, {0, nodes_.rows}, scratch_);
    kernels_->attend_backward(layer, gradients_, sums, {0, edges_.rows}, scratch_);
    kernels_->project_backward(layer, gradients_, sums, {0, nodes_.rows}, scratch_);
    gradients_.edges_out = gradients_.edges;
  }
  embedding_backward(layout_.node_embedding, nodes_, gradients_.nodes, w, gradient);
  embedding_backward(layout_.edge_embedding, edges_, gradients_.edges, w, gradient);
}

template class Block<float>;
template class Block<double>;

}  // namespace fourtop::network
