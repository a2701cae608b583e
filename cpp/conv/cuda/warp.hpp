// All that the kernels need of CUDA. Each is written for one warp, and warps never wait for each
// other, so a host that can run 32 lanes in turn can run them.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "conv/maths.hpp"

// The two builds of a kernel must not share a symbol.
#ifdef __CUDACC__
#define FOURTOP_WARP __device__ __forceinline__
#define FOURTOP_BUILD on_device
#else
#define FOURTOP_WARP inline
#define FOURTOP_BUILD on_host
#endif

namespace fourtop::conv::cuda::FOURTOP_BUILD {

inline constexpr int kWarp = 32;

#ifdef __CUDACC__
template <class T>
FOURTOP_WARP T shuffle_xor(T value, int mask) {
  return __shfl_xor_sync(0xffffffffu, value, mask);
}

FOURTOP_WARP void sync_warp() { __syncwarp(); }
#else
/// Waits for all lanes, and returns the value of the lane whose number differs by `mask`.
double exchange(double value, int mask);

template <class T>
T shuffle_xor(T value, int mask) {
  return static_cast<T>(exchange(value, mask));
}

/// Lanes see each other's writes only after this.
inline void sync_warp() { exchange(0, 0); }

using std::erf, std::exp, std::sqrt;
#endif

/// Every lane gets the same bits, since each pair adds the same two numbers.
template <class T>
FOURTOP_WARP T warp_sum(T value) {
  for (int mask = kWarp / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
  return value;
}

template <class T>
FOURTOP_WARP T warp_max(T value) {
  for (int mask = kWarp / 2; mask > 0; mask /= 2) {
    const T other = shuffle_xor(value, mask);
    value = other > value ? other : value;
  }
  return value;
}

/// The upper half of a float, rounded to nearest even as torch does.
struct BFloat16 {
  std::uint16_t bits;

  FOURTOP_WARP BFloat16(float value) {
    std::uint32_t whole;
    memcpy(&whole, &value, sizeof whole);
    bits = value != value ? 0x7fc0 : (whole + 0x7fff + (whole >> 16 & 1)) >> 16;
  }

  FOURTOP_WARP operator float() const {
    const std::uint32_t whole = std::uint32_t{bits} << 16;
    float value;
    memcpy(&value, &whole, sizeof value);
    return value;
  }
};

/// The type in which rows of T are summed.
template <class T>
using Sum = std::conditional_t<std::is_same_v<T, double>, double, float>;

}  // namespace fourtop::conv::cuda::FOURTOP_BUILD
