// The H-GNN's parameters as one flat vector, in the order of HGNN.parameters().
// Matrices are stored as (input, output): the transpose of torch's layout.
#pragma once

#include <cstdint>
#include <vector>

namespace fourtop::network {

struct Shape {
  int node_features, edge_features;
  int width;  // a multiple of conv::cpu::kRowAlignment
  int depth;
};

/// Where each parameter starts in the vector.
struct Layout {
  struct Linear {
    std::int64_t matrix, bias;
    int inputs, outputs;
  };
  struct Perceptron {
    Linear first, second;
  };
  struct Convolution {
    std::int64_t node, edge, edge_attention, node_attention, update, norm_scale, norm_shift;
  };

  Shape shape;
  std::int64_t size = 0;
  Perceptron node_embedding, edge_embedding;
  std::vector<Convolution> layers;
  Perceptron head;

  explicit Layout(Shape s) : shape(s) {
    const std::int64_t d = s.width;
    node_embedding = take_perceptron(s.node_features, s.width);
    edge_embedding = take_perceptron(s.edge_features, s.width);
    for (int i = 0; i < s.depth; ++i) {
      layers.push_back({take(d * d), take(d * d), take(d), take(d), take(d * d), take(d), take(d)});
    }
    head = take_perceptron(2 * s.width, 1);
  }

 private:
  std::int64_t take(std::int64_t count) { return (size += count) - count; }

  Linear take_linear(int inputs, int outputs) {
    return {take(std::int64_t{inputs} * outputs), take(outputs), inputs, outputs};
  }

  Perceptron take_perceptron(int inputs, int outputs) {
    return {take_linear(inputs, shape.width), take_linear(shape.width, outputs)};
  }
};

/// The parameters, and what is derived from them once for a whole batch.
template <class T>
struct Weights {
  const T* values;
  const T* transposed;    // the same layout, with the matrices as (output, input)
  const T* edge_queries;  // W_e folded into a, a row for each layer
  const T *node_mean, *node_scale, *edge_mean, *edge_scale;  // the standardisation
};

}  // namespace fourtop::network
