// Definitions that every back end of the convolution shares.
#pragma once

#include <cstdint>

// Always inlined, so that code built for one instruction set never serves another at link time.
#ifdef __CUDACC__
#define FOURTOP_INLINE __host__ __device__ __forceinline__
#else
#define FOURTOP_INLINE inline __attribute__((always_inline))
#endif

namespace fourtop::conv {

inline constexpr double kLeakySlope = 0.2;
inline constexpr double kNormEpsilon = 1e-5;
inline constexpr double kInvSqrt2 = 0.70710678118654752440;
inline constexpr double kInvSqrt2Pi = 0.39894228040143267794;

template <class T>
FOURTOP_INLINE T leaky_slope(T score) {
  return score > 0 ? T(1) : T(kLeakySlope);
}

/// Random bits for one element, or a vector of them. Being a pure function of the position, a
/// dropout mask does not depend on threads or on the device.
template <class Bits>
FOURTOP_INLINE Bits random_bits(Bits position, std::uint32_t seed) {
  Bits x = position * 0x9e3779b9u + seed;
  x = (x ^ (x >> 16)) * 0x85ebca6bu;
  x = (x ^ (x >> 13)) * 0xc2b2ae35u;
  return x ^ (x >> 16);
}

/// An element is dropped where its random bits are below `threshold`.
struct Dropout {
  std::uint32_t threshold = 0, seed = 0;
  double gain = 1;
};

FOURTOP_INLINE Dropout make_dropout(double rate, std::uint32_t seed) {
  return {static_cast<std::uint32_t>(rate * 4294967296.0), seed, 1 / (1 - rate)};
}

}  // namespace fourtop::conv
