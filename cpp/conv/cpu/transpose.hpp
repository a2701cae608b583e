#pragma once

#include <cstdint>

#include "conv/cpu/layer.hpp"

namespace fourtop::conv::cpu {

/// kRowAlignment divides both sizes.
template <class T>
void transpose(const T* in, std::int64_t rows, std::int64_t columns, T* __restrict out) {
  for (std::int64_t top = 0; top < rows; top += kRowAlignment) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::int64_t row = top; row < top + kRowAlignment; ++row) {
        out[column * rows + row] = in[row * columns + column];
      }
    }
  }
}

}  // namespace fourtop::conv::cpu
