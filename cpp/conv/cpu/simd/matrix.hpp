// Products of small matrices. They fit in the cache, so nothing is packed or blocked.
#pragma once

#include "conv/cpu/kernels.hpp"
#include "conv/cpu/simd/vector.hpp"

namespace fourtop::conv::cpu::FOURTOP_ISA {

/// c = start + a b, where b and c have `columns` columns and a may be read transposed.
template <class T>
struct Product {
  const T* a;
  std::int64_t a_row_step, a_depth_step;
  const T* b;
  const T* start;  // null for zero
  std::int64_t start_row_step;
  T* c;
  int rows, depth, columns;
  Lookahead* ahead = nullptr;
};

inline constexpr int kTileRows = 6;

template <class T, int Height, int Vectors, bool Fetch>
void product_tile(const Product<T>& p, std::int64_t row, int column) {
  Vector<T> sums[Height][Vectors];
  FOURTOP_UNROLL
  for (int i = 0; i < Height; ++i) {
    FOURTOP_UNROLL
    for (int j = 0; j < Vectors; ++j) {
      sums[i][j] = p.start ? load(p.start + (row + i) * p.start_row_step + column + j * kLanes<T>)
                           : Vector<T>{};
    }
  }
  const std::int64_t row_step = p.a_row_step, depth_step = p.a_depth_step, columns = p.columns;
  const T *a = p.a + row * row_step, *b = p.b + column;
  constexpr int kLines = Height * Vectors >= 24 ? 2 : 1;  // what the memory delivers in a step
  std::uintptr_t ahead = Fetch ? p.ahead->take(64 * kLines * p.depth) : 0;
  const int ahead_step = ahead ? 64 * kLines : 0;
  if (!ahead) ahead = reinterpret_cast<std::uintptr_t>(b);
  for (int k = p.depth; k > 0; --k, a += depth_step, b += columns, ahead += ahead_step) {
    for (int i = 0; Fetch && i < kLines; ++i)
      __builtin_prefetch(reinterpret_cast<const char*>(ahead + 64 * i), 0, 2);
    Vector<T> factors[Vectors];
    FOURTOP_UNROLL
    for (int j = 0; j < Vectors; ++j) factors[j] = load(b + j * kLanes<T>);
    FOURTOP_UNROLL
    for (int i = 0; i < Height; ++i) {
      FOURTOP_UNROLL
      for (int j = 0; j < Vectors; ++j) sums[i][j] += a[i * row_step] * factors[j];
    }
  }
  T* c = p.c + row * columns + column;
  FOURTOP_UNROLL
  for (int i = 0; i < Height; ++i) {
    FOURTOP_UNROLL
    for (int j = 0; j < Vectors; ++j) store(c + i * columns + j * kLanes<T>, sums[i][j]);
  }
}

template <class T, int Vectors, int Height = kTileRows>
void product_columns(const Product<T>& p, int column, int row = 0) {
  for (; row + Height <= p.rows; row += Height) {
    (p.ahead ? product_tile<T, Height, Vectors, true>
             : product_tile<T, Height, Vectors, false>)(p, row, column);
  }
  if constexpr (Height > 1) {
    if (row < p.rows) product_columns<T, Vectors, Height - 1>(p, column, row);
  }
}

template <class T, int Vectors = kRegisters / 8>
void product(const Product<T>& p, int column = 0) {
  constexpr int kStep = Vectors * kLanes<T>;
  for (; column + kStep <= p.columns; column += kStep) product_columns<T, Vectors>(p, column);
  if constexpr (Vectors > 1) {
    if (column < p.columns) product<T, Vectors / 2>(p, column);
  }
}

template <class T>
void linear(Rows<const T*> in, const T* matrix, const T* bias, Rows<T*> out, int rows) {
  product<T>({in.data, in.width, 1, matrix, bias, 0, out.data, rows, in.width, out.width});
}

template <class T>
void linear_gradients(Rows<const T*> in, Rows<const T*> gradient, int rows, T* matrix, T* bias) {
  const int n = gradient.width;
  product<T>({in.data, 1, in.width, gradient.data, matrix, n, matrix, in.width, rows, n});
  const T one = 1;
  if (bias) product<T>({&one, 0, 0, gradient.data, bias, 0, bias, 1, rows, n});
}

template <class T>
void multiply(T* data, const T* factors, std::int64_t size) {
  for (std::int64_t i = 0; i < size; i += kLanes<T>) {
    store(data + i, load(data + i) * load(factors + i));
  }
}

template <class T>
void add(T* data, const T* terms, std::int64_t size) {
  for (std::int64_t i = 0; i < size; i += kLanes<T>) {
    store(data + i, load(data + i) + load(terms + i));
  }
}

}  // namespace fourtop::conv::cpu::FOURTOP_ISA
