#include "likelihood/newton.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fourtop::likelihood {
namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr int kMaxSteps = 400;
// More coefficients than the bins can tell apart leave a flat, curved valley, which takes hundreds
// of steps. No deviance is negative, so a point this low in it is as near to the minimum.
constexpr int kUsualSteps = 30;
constexpr double kValleyFloor = 5e-4;
// The least is not zero, since a coefficient can have no effect at all.
constexpr double kLeastDamping = 1e-9, kFirstDamping = 1e-3, kMostDamping = 1e12;
constexpr double kLeastCurvature = 1e-3;
// Of a nuisance. A longer step could leap to a false minimum, where a shape has emptied the bins.
constexpr double kLongestStep = 2;

}  // namespace

Newton::Newton(const Model& model, double tolerance)
    : model_(model),
      tolerance_(tolerance),
      deviance_(model),
      gradient_(model.n_parameters()),
      hessian_(gradient_.size() * gradient_.size()),
      cholesky_(hessian_.size()),
      step_(gradient_.size()),
      trial_(gradient_.size()) {}

double Newton::find_step(double damping) {
  const int n = model_.n_parameters(), size = static_cast<int>(moving_.size());
  double fall = 0;
  for (int i = 0; i < size; ++i) {
    double* row = &cholesky_[i * size];
    for (int j = 0; j <= i; ++j) {
      const double* other = &cholesky_[j * size];
      double sum = hessian_[moving_[i] * n + moving_[j]];
      if (j == i) sum += damping * std::max(std::abs(sum), kLeastCurvature);
      for (int k = 0; k < j; ++k) sum -= row[k] * other[k];
      if (j == i && !(sum > 0)) return kNaN;
      row[j] = j == i ? 1 / std::sqrt(sum) : sum * other[j];  // the diagonal is kept inverted
    }
    step_[i] = -gradient_[moving_[i]];
    for (int k = 0; k < i; ++k) step_[i] -= row[k] * step_[k];
    step_[i] *= row[i];
    fall += step_[i] * step_[i] / 2;
  }
  for (int i = size - 1; i >= 0; --i) {
    step_[i] *= cholesky_[i * size + i];
    for (int k = 0; k < i; ++k) step_[k] -= cholesky_[i * size + k] * step_[i];
  }
  return fall;
}

double Newton::minimise(double* point, const bool* is_free, const double* data) {
  const Model& m = model_;
  double value = deviance_.value(point, data), damping = kLeastDamping;
  for (int count = 0; count < kMaxSteps && std::isfinite(value); ++count) {
    if (count > kUsualSteps && value < kValleyFloor) return value;
    deviance_.differentiate(gradient_.data(), hessian_.data());
    moving_.clear();
    for (int j = 0; j < m.n_parameters(); ++j) {
      const bool is_held =
          j < m.n_interests && (gradient_[j] > 0 ? point[j] <= m.lower[j] : point[j] >= m.upper[j]);
      if (is_free[j] && !is_held) moving_.push_back(j);
    }
    double fall = find_step(kLeastDamping);
    if (fall < tolerance_ * std::max(1.0, value)) return value - fall;

    for (;; damping = std::max(kFirstDamping, 5 * damping)) {
      if (damping > kMostDamping) return kNaN;
      if (damping > kLeastDamping) fall = find_step(damping);
      if (std::isnan(fall)) continue;
      std::copy_n(point, trial_.size(), trial_.begin());
      double longest = kLongestStep;
      for (std::size_t i = 0; i < moving_.size(); ++i) {
        if (moving_[i] >= m.n_interests) longest = std::max(longest, std::abs(step_[i]));
      }
      for (std::size_t i = 0; i < moving_.size(); ++i) {
        trial_[moving_[i]] += step_[i] * kLongestStep / longest;
      }
      for (int a = 0; a < m.n_interests; ++a) {
        if (is_free[a]) trial_[a] = std::clamp(trial_[a], m.lower[a], m.upper[a]);
      }
      if (const double reached = deviance_.value(trial_.data(), data); reached < value) {
        value = reached;
        break;
      }
    }
    std::ranges::copy(trial_, point);
    damping = damping > kFirstDamping ? damping / 10 : kLeastDamping;
  }
  return kNaN;
}

}  // namespace fourtop::likelihood
