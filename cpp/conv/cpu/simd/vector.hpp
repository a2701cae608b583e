// Vectors of the instruction set being compiled, on the compiler's own vector types.
//
// Code in this folder calls nothing inline from the standard library: the linker keeps one copy of
// such a function, and it could be the one that needs AVX-512.
#pragma once

#include "conv/maths.hpp"

#define FOURTOP_UNROLL _Pragma("GCC unroll 16")

namespace fourtop::conv::cpu::FOURTOP_ISA {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64, kRegisters = 32;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32, kRegisters = 16;
#elif defined(__aarch64__)
inline constexpr int kVectorBytes = 16, kRegisters = 32;
#else
inline constexpr int kVectorBytes = 16, kRegisters = 16;
#endif

template <class T, int Lanes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Lanes * sizeof(T))));
  typedef T Unaligned __attribute__((vector_size(Lanes * sizeof(T)), aligned(sizeof(T))));
};

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

template <class T>
using Vector = typename VectorOf<T, kLanes<T>>::Type;

/// One 32-bit integer for each lane of a Vector<T>.
template <class T>
using Bits = typename VectorOf<std::uint32_t, kLanes<T>>::Type;

template <class T>
FOURTOP_INLINE Vector<T> load(const T* from) {
  return *reinterpret_cast<const typename VectorOf<T, kLanes<T>>::Unaligned*>(from);
}

template <class T>
FOURTOP_INLINE void store(T* to, Vector<T> value) {
  *reinterpret_cast<typename VectorOf<T, kLanes<T>>::Unaligned*>(to) = value;
}

template <class T>
FOURTOP_INLINE Bits<T> lane_numbers() {
  Bits<T> numbers{};
  for (int i = 0; i < kLanes<T>; ++i) numbers[i] = i;
  return numbers;
}

template <class T, int Lanes = kLanes<T>>
FOURTOP_INLINE T sum_lanes(typename VectorOf<T, Lanes>::Type value) {
  if constexpr (Lanes == 2) {
    return value[0] + value[1];
  } else {
    typename VectorOf<T, Lanes / 2>::Type halves[2];
    __builtin_memcpy(halves, &value, sizeof value);
    return sum_lanes<T, Lanes / 2>(halves[0] + halves[1]);
  }
}

/// `Size` neighbouring elements of a row, held in registers.
template <class T, int Size>
struct Panel {
  static constexpr int kVectors = Size / kLanes<T>;
  Vector<T> part[kVectors] = {};

  Panel() = default;

  FOURTOP_INLINE explicit Panel(const T* from) {
    FOURTOP_UNROLL
    for (int i = 0; i < kVectors; ++i) part[i] = load(from + i * kLanes<T>);
  }

  FOURTOP_INLINE void add(T factor, const T* row) {
    FOURTOP_UNROLL
    for (int i = 0; i < kVectors; ++i) part[i] += factor * load(row + i * kLanes<T>);
  }

  FOURTOP_INLINE void write(T* to) const {
    FOURTOP_UNROLL
    for (int i = 0; i < kVectors; ++i) store(to + i * kLanes<T>, part[i]);
  }
};

template <class T>
FOURTOP_INLINE T dot(const T* a, const T* b, int size) {
  Vector<T> sum{};
  for (int i = 0; i < size; i += kLanes<T>) sum += load(a + i) * load(b + i);
  return sum_lanes<T>(sum);
}

template <class T>
FOURTOP_INLINE void add_scaled(T* to, T factor, const T* row, int size) {
  for (int i = 0; i < size; i += kLanes<T>) store(to + i, load(to + i) + factor * load(row + i));
}

}  // namespace fourtop::conv::cpu::FOURTOP_ISA
