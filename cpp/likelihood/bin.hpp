// One bin's share of the deviance, with its own nuisances profiled in closed form.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "likelihood/model.hpp"

namespace fourtop::likelihood {

using ByPart = std::array<double, kParts>;

/// A function's value and its first two derivatives.
struct Curve {
  double value, slope, bend;
};

/// max(0, x), rounded off between 0 and `width`: Newton's method would stall in the corner.
inline Curve cushion(double x, double width) {
  if (x >= width) return {x, 1, 0};
  if (x <= 0) return {0, 0, 0};
  const double t = x / width;
  return {x * t * (2 - t), t * (4 - 3 * t), (4 - 6 * t) / width};
}

/// The bin expects Σ γ × part, and each γ has a Gaussian constraint.
///
/// Together they move the mean from m = Σ centre × part as one Gaussian of variance
/// V = Σ (error × part)² would. At the minimum the mean is m + V t, with t = count / mean − 1.
class Bin {
 public:
  ByPart parts, gammas;

  /// `raw` is before the signal and the background are stopped at zero.
  double profile(const ByPart& raw, const ByPart& centres, const ByPart& errors, double count,
                 double signal_cushion, double background_cushion) {
    constexpr double kLeastBackground = 1e-9;  // an empty bin with data is only very unlikely
    signal_ = cushion(raw[kStandard] + raw[kChange], signal_cushion);
    background_ = cushion(raw[kBackground], background_cushion);
    parts = {raw[kStandard], signal_.value - raw[kStandard], background_.value + kLeastBackground};
    for (int k = 0; k < kParts; ++k) squares_[k] = errors[k] * errors[k];
    double constraint = solve(centres, count);
    if (gammas[kBackground] < 0) {
      constraint = centres[kBackground] * centres[kBackground] / squares_[kBackground];
      squares_[kBackground] = 0;
      constraint += solve({centres[kStandard], centres[kChange], 0}, count);
    }
    if (count == 0) return 2 * mean_ + constraint;
    const double surplus = (mean_ - count) / count;  // in this form, high counts lose no digits
    return 2 * count * (surplus - std::log1p(surplus)) + constraint;
  }

  /// Of the deviance, by the raw parts.
  void differentiate(ByPart& slopes, std::array<ByPart, kParts>& bends) const {
    ByPart u, own;  // the mean's slope at a fixed t, and what a part's own variance adds
    for (int k = 0; k < kParts; ++k) {
      slopes[k] = -2 * t_ * gammas[k];
      u[k] = gammas[k] + squares_[k] * parts[k] * t_;
      own[k] = -2 * t_ * t_ * squares_[k];
    }
    const double s = signal_.slope, b = background_.slope, bent = slopes[kChange] * signal_.bend;
    u = {u[kStandard] + (s - 1) * u[kChange], s * u[kChange], b * u[kBackground]};
    for (int k = 0; k < kParts; ++k) {
      for (int l = 0; l < kParts; ++l) bends[k][l] = stiffness_ * u[k] * u[l];
    }
    bends[kStandard][kStandard] += own[kStandard] + (s - 1) * (s - 1) * own[kChange] + bent;
    bends[kStandard][kChange] = bends[kChange][kStandard] += (s - 1) * s * own[kChange] + bent;
    bends[kChange][kChange] += s * s * own[kChange] + bent;
    bends[kBackground][kBackground] +=
        b * b * own[kBackground] + slopes[kBackground] * background_.bend;
    slopes = {slopes[kStandard] + (s - 1) * slopes[kChange], s * slopes[kChange],
              b * slopes[kBackground]};
  }

 private:
  /// Returns the constraints' share of the deviance.
  double solve(const ByPart& centres, double count) {
    double m = 0, variance = 0;
    for (int k = 0; k < kParts; ++k) {
      m += centres[k] * parts[k];
      variance += squares_[k] * parts[k] * parts[k];
    }
    const double half = (m - variance) / 2, root = std::sqrt(half * half + variance * count);
    mean_ = half >= 0 ? half + root : variance * count / (root - half);
    if (count > 0) {
      t_ = count / mean_ - 1;
      stiffness_ = 2 * count / (variance * count + mean_ * mean_);
    } else {
      const bool is_empty = half < 0 && variance > 0;  // the mean has come down to zero
      t_ = is_empty ? -m / variance : -1;
      stiffness_ = is_empty ? 2 / variance : 0;
    }
    for (int k = 0; k < kParts; ++k) gammas[k] = centres[k] + squares_[k] * parts[k] * t_;
    return variance * t_ * t_;
  }

  Curve signal_, background_;
  ByPart squares_;  // of the errors
  double mean_, t_, stiffness_;
};

}  // namespace fourtop::likelihood
