// exp and GELU. float takes polynomials; double serves gradient checks and takes libm.
#pragma once

#include "conv/cpu/simd/vector.hpp"

namespace fourtop::conv::cpu::FOURTOP_ISA {

/// exp(x) for x <= 0, to 3e-7. It stops falling at exp(-60), so no later product is denormal.
FOURTOP_INLINE Vector<float> exp_negative(Vector<float> x) {
  constexpr float kRounder =
      12582912.0f;  // 1.5 * 2^23: adding it leaves an integer in the low bits
  x = x < -60.0f ? Vector<float>{} - 60.0f : x;
  const Vector<float> shifted = x * 1.44269504f + kRounder, n = shifted - kRounder;
  const Vector<float> r = (x - n * 0.693359375f) + n * 2.12194440e-4f;
  Vector<float> series = r * (1.0f / 720) + 1.0f / 120;
  series = ((((series * r + 1.0f / 24) * r + 1.0f / 6) * r + 0.5f) * r + 1.0f) * r + 1.0f;
  return series * (Vector<float>)(((Bits<float>)shifted + 127u) << 23);
}

FOURTOP_INLINE Vector<double> exp_negative(Vector<double> x) {
  for (int i = 0; i < kLanes<double>; ++i) x[i] = __builtin_exp(x[i]);
  return x;
}

/// The standard normal distribution function, given bell = exp(-x^2 / 2).
/// Abramowitz and Stegun, formula 7.1.26: good to 1e-7, and it shares its exp with the derivative.
FOURTOP_INLINE Vector<float> normal_cdf(Vector<float> x, Vector<float> bell) {
  const auto size = (Vector<float>)((Bits<float>)x & 0x7fffffffu);
  const Vector<float> t = 1.0f / (1.0f + float(0.3275911 * kInvSqrt2) * size);
  Vector<float> series = t * (0.5f * 1.061405429f) - 0.5f * 1.453152027f;
  series = ((series * t + 0.5f * 1.421413741f) * t - 0.5f * 0.284496736f) * t + 0.5f * 0.254829592f;
  const Vector<float> tail = series * t * bell;
  return x < 0.0f ? tail : 1.0f - tail;
}

FOURTOP_INLINE Vector<double> normal_cdf(Vector<double> x, Vector<double>) {
  for (int i = 0; i < kLanes<double>; ++i) x[i] = 0.5 * __builtin_erfc(-x[i] * kInvSqrt2);
  return x;
}

FOURTOP_INLINE float square_root(float x) { return __builtin_sqrtf(x); }
FOURTOP_INLINE double square_root(double x) { return __builtin_sqrt(x); }

template <class T>
void exponentiate(T* data, int size) {
  int i = 0;
  for (; i + kLanes<T> <= size; i += kLanes<T>) store(data + i, exp_negative(load(data + i)));
  T rest[kLanes<T>] = {};
  for (int j = i; j < size; ++j) rest[j - i] = data[j];
  store(rest, exp_negative(load(rest)));
  for (int j = i; j < size; ++j) data[j] = rest[j - i];
}

template <class T, bool Slopes, bool Drop>
void activate_as(T* data, T* slopes, std::int64_t size, Dropout dropout, std::int64_t position) {
  Bits<T> positions = lane_numbers<T>() + static_cast<std::uint32_t>(position);
  for (std::int64_t i = 0; i < size; i += kLanes<T>, positions += kLanes<T>) {
    const Vector<T> x = load(data + i), bell = exp_negative(T(-0.5) * x * x);
    const Vector<T> cdf = normal_cdf(x, bell);
    Vector<T> value = x * cdf, slope = cdf + x * bell * T(kInvSqrt2Pi);
    if constexpr (Drop) {
      using Mask = decltype(x < x);
      const Mask kept =
          __builtin_convertvector(random_bits(positions, dropout.seed) >= dropout.threshold, Mask);
      value = kept ? value * T(dropout.gain) : Vector<T>{};
      slope = kept ? slope * T(dropout.gain) : Vector<T>{};
    }
    store(data + i, value);
    if constexpr (Slopes) store(slopes + i, slope);
  }
}

template <class T>
void activate(T* data, T* slopes, std::int64_t size, Dropout dropout, std::int64_t position) {
  const bool drop = dropout.threshold > 0;
  const auto kernel = slopes ? (drop ? activate_as<T, true, true> : activate_as<T, true, false>)
                             : (drop ? activate_as<T, false, true> : activate_as<T, false, false>);
  kernel(data, slopes, size, dropout, position);
}

}  // namespace fourtop::conv::cpu::FOURTOP_ISA
