// The vectorised kernels: compiled once for each instruction set, and chosen at run time.
#pragma once

#include <string>
#include <vector>

#include "conv/cpu/layer.hpp"
#include "conv/cpu/lookahead.hpp"

namespace fourtop::conv::cpu {

/// The parameters, or their gradients.
///
/// W_e enters the attention only through a, so the two are folded into `edge_query`.
template <class Pointer>
struct LayerWeights {
  Pointer node, update;  // W_v and U
  Pointer edge_query, node_query, norm_scale, norm_shift;
};

/// The forward pass. Matrices are (input, output) here, and (output, input) in the backward pass.
template <class T>
struct Layer {
  Incidence incidence;
  int width, stride;  // the length of a row, without and with its padding
  Dropout dropout;
  LayerWeights<const T*> weights;
  const T *nodes, *edges;
  T *nodes_out, *edges_out;

  // Filled by the forward pass for the backward one.
  T *values, *messages;     // W_v h and the sum over a node's edges, for each node
  T *gelu_slopes, *normed;  // both null in inference
  T *node_scores, *inverse_spreads, *edge_scores, *attention;

  Lookahead* ahead = nullptr;
};

template <class T>
struct LayerGradients {
  const T *nodes_out, *edges_out;           // edges_out may be null, for zero
  T *nodes, *edges;                         // these may be the same buffers as the two above
  T *messages, *slot_scores, *edge_scores;  // scratch
};

/// Rows [begin, end).
struct Range {
  int begin, end;
};

/// A row-major matrix whose number of rows is given apart.
template <class Pointer>
struct Rows {
  Pointer data;
  int width;
};

template <class T>
struct Kernels {
  using In = Rows<const T*>;
  using Out = Rows<T*>;

  /// out = in * matrix + bias; bias may be null.
  void (*linear)(In in, const T* matrix, const T* bias, Out out, int rows);
  /// matrix += in^T * gradient, and bias += the gradient's column sums.
  void (*linear_gradients)(In in, In gradient, int rows, T* matrix, T* bias);
  /// GELU and dropout in place; `slopes`, unless null, gets their derivative.
  void (*activate)(T* data, T* slopes, std::int64_t size, Dropout dropout, std::int64_t position);
  void (*multiply)(T* data, const T* factors, std::int64_t size);
  void (*add)(T* data, const T* terms, std::int64_t size);

  /// Each event's row of `pooled` is the mean of its nodes, then their maximum.
  void (*pool)(In nodes, const std::int32_t* starts, int events, T* pooled);
  void (*pool_backward)(In nodes, const std::int32_t* starts, int events, const T* pooled,
                        const T* pooled_gradient, T* node_gradient);

  // The three phases of a layer, over nodes, edges and nodes. Each needs the one before complete.
  void (*project)(const Layer<T>&, Range nodes);
  void (*attend)(const Layer<T>&, Range edges);
  void (*update)(const Layer<T>&, Range nodes);

  // The same backwards. They add to the weights' gradients, and `scratch` has a row for each node.
  using Backward = void (*)(const Layer<T>&, const LayerGradients<T>&, const LayerWeights<T*>&,
                            Range, T* scratch);
  Backward update_backward, attend_backward, project_backward;
};

template <class T>
const Kernels<T>& kernels();

/// The instruction sets that both this build and this processor have. The first is the default.
std::vector<std::string> instruction_sets();
void use_instruction_set(const std::string& name);

}  // namespace fourtop::conv::cpu
