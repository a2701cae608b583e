// One hypergraph convolution on the CPU, over buffers that the caller owns.
#pragma once

#include "conv/incidence.hpp"
#include "conv/maths.hpp"

namespace fourtop::conv::cpu {

/// Rows are padded with zeros to a multiple of this many elements, so kernels have no tails.
inline constexpr int kRowAlignment = 16;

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
};

template <class T>
struct LayerGradients {
  const T *nodes_out, *edges_out;           // edges_out may be null, for zero
  T *nodes, *edges;                         // these may be the same buffers as the two above
  T *messages, *slot_scores, *edge_scores;  // scratch
};

template <class T>
void forward(const Layer<T>& layer, int threads);

/// Overwrites `weights`, the gradients of the parameters, with matrices as (input, output).
template <class T>
void backward(const Layer<T>& layer, const LayerGradients<T>& gradients,
              const LayerWeights<T*>& weights, int threads);

}  // namespace fourtop::conv::cpu
