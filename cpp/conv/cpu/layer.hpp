// One hypergraph convolution on the CPU, over buffers that the caller owns.
#pragma once

#include "conv/incidence.hpp"
#include "conv/maths.hpp"

namespace fourtop::conv::cpu {

/// Rows are padded with zeros to a multiple of this many elements, so kernels have no tails.
inline constexpr int kRowAlignment = 16;

/// The parameters of HypergraphConv, or their gradients, in torch's layout and padded.
template <class Pointer>
struct Parameters {
  Pointer node_weight, edge_weight, attention, update_weight, norm_scale, norm_shift;
};

template <class Pointer>
struct Features {
  Pointer nodes, edges;
};

template <class T>
struct Problem {
  Incidence incidence;
  int width, stride;  // the length of a row, without and with its padding
  Dropout dropout;
  Features<const T*> inputs;
  Parameters<const T*> parameters;
  // The forward pass fills these for the backward one: four rows for each node, and then two
  // numbers for each node, one for each edge and one for each slot.
  T *rows, *scalars;
};

template <class T>
void forward(const Problem<T>& problem, Features<T*> outputs, int threads);

/// The elements of scratch space that backward() needs.
std::int64_t scratch_size(int n_nodes, int n_edges, int n_slots, int stride);

/// Turns the gradients of the outputs into the others. That of the edges may be null, for zero.
template <class T>
void backward(const Problem<T>& problem, Features<const T*> outputs, Features<T*> inputs,
              Parameters<T*> parameters, T* scratch, int threads);

}  // namespace fourtop::conv::cpu
