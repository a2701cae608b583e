// The readout: mean and maximum over each event's nodes.
#pragma once

#include "conv/cpu/kernels.hpp"
#include "conv/cpu/simd/vector.hpp"

namespace fourtop::conv::cpu::FOURTOP_ISA {

template <class T>
void pool(Rows<const T*> nodes, const std::int32_t* starts, int events, T* pooled) {
  const std::int64_t d = nodes.width;
  for (int event = 0; event < events; ++event, pooled += 2 * d) {
    const int first = starts[event], end = starts[event + 1];
    for (int c = 0; c < d; c += kLanes<T>) {
      Vector<T> sum = load(nodes.data + first * d + c), largest = sum;
      for (int node = first + 1; node < end; ++node) {
        const Vector<T> x = load(nodes.data + node * d + c);
        sum += x;
        largest = x > largest ? x : largest;
      }
      store(pooled + c, sum * (T(1) / T(end - first)));
      store(pooled + d + c, largest);
    }
  }
}

template <class T>
void pool_backward(Rows<const T*> nodes, const std::int32_t* starts, int events, const T* pooled,
                   const T* pooled_gradient, T* node_gradient) {
  const std::int64_t d = nodes.width;
  for (int event = 0; event < events; ++event, pooled += 2 * d, pooled_gradient += 2 * d) {
    const int first = starts[event], end = starts[event + 1];
    for (int c = 0; c < d; c += kLanes<T>) {
      const Vector<T> share = load(pooled_gradient + c) * (T(1) / T(end - first));
      const Vector<T> largest = load(pooled + d + c);
      Vector<T> unclaimed = load(pooled_gradient + d + c);
      for (int node = first; node < end; ++node) {
        const auto wins = load(nodes.data + node * d + c) == largest;
        store(node_gradient + node * d + c, wins ? share + unclaimed : share);
        unclaimed = wins ? Vector<T>{} : unclaimed;
      }
    }
  }
}

}  // namespace fourtop::conv::cpu::FOURTOP_ISA
