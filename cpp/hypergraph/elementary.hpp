// Elementary functions without branches or calls, so that a loop over an event's objects is
// vectorised. Each is good to 1e-11, which the difference E^2 - p^2 of a light edge needs.
#pragma once

#include <bit>
#include <cstdint>
#include <numbers>

// Builds a function for each instruction set, and lets the loader choose.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define FOURTOP_CLONED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define FOURTOP_CLONED
#endif

namespace fourtop::hypergraph {

/// Loops over objects run in whole groups of this many, and leave no remainder.
inline constexpr int kGroup = 8;

/// Taylor's series of cos x (`first` = 0) or of sin x / x (1), given x^2; of cosh and sinh, given
/// -x^2.
template <int Terms>
double even_series(double squared, int first) {
  double coefficients[Terms + 1] = {1};
#pragma GCC unroll 16
  for (int i = 1; i <= Terms; ++i) {
    coefficients[i] = -coefficients[i - 1] / ((2 * i + first - 1) * (2 * i + first));
  }
  double sum = coefficients[Terms];
#pragma GCC unroll 16
  for (int i = Terms - 1; i >= 0; --i) sum = sum * squared + coefficients[i];
  return sum;
}

/// For |phi| <= pi, from the half angle.
inline void cos_sin(double phi, double& cosine, double& sine) {
  const double half = 0.5 * phi;
  const double c = even_series<8>(half * half, 0), s = half * even_series<8>(half * half, 1);
  cosine = (c - s) * (c + s);
  sine = 2 * s * c;
}

/// For |eta| <= 12, from an eighth of it.
inline double sinh_of(double eta) {
  const double x = 0.125 * eta;
  double c = even_series<8>(-x * x, 0), s = x * even_series<8>(-x * x, 1);
#pragma GCC unroll 3
  for (int doubling = 0; doubling < 3; ++doubling) {
    s = 2 * s * c;
    c = 2 * c * c - 1;
  }
  return s;
}

/// For a positive, normal x: its power of two, and the series of artanh for what is left.
inline double log_of(double x) {
  constexpr double kTwoTo52 = 4503599627370496.0;
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t biased = std::bit_cast<std::uint64_t>(x * std::numbers::sqrt2) >> 52;
  const double rest = std::bit_cast<double>(bits - ((biased - 1023) << 52));  // within sqrt(2) of 1
  const double power =
      std::bit_cast<double>(biased | std::bit_cast<std::uint64_t>(kTwoTo52)) - (kTwoTo52 + 1023);
  const double t = (rest - 1) / (rest + 1);
  double sum = 0;
#pragma GCC unroll 8
  for (int n = 13; n > 0; n -= 2) sum = sum * (t * t) + 2.0 / n;
  return power * std::numbers::ln2 + t * sum;
}

}  // namespace fourtop::hypergraph
