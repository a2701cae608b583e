// The vectorised kernels: compiled once for each instruction set, and chosen at run time.
#pragma once

#include <string>
#include <vector>

#include "conv/cpu/layer.hpp"

namespace fourtop::conv::cpu {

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
