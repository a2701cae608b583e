#include "likelihood/deviance.hpp"

#include <algorithm>
#include <cmath>

namespace fourtop::likelihood {
namespace {

constexpr double kTthCushion = 1e-3;
constexpr double kLeastBackground = 1e-9;  // so that an empty bin with data is only very unlikely

/// A function's value and its first two derivatives.
struct Curve {
  double value, slope, bend;
};

/// max(0, x), rounded off between 0 and `width`: Newton's method would stall in the corner.
Curve cushion(double x, double width) {
  if (x >= width) return {x, 1, 0};
  if (x <= 0) return {0, 0, 0};
  const double t = x / width;
  return {x * t * (2 - t), t * (4 - 3 * t), (4 - 6 * t) / width};
}

/// |θ|, smooth inside ±1: the weight of a shape's even part in HistFactory's interpolation code 4.
Curve even_weight(double theta) {
  if (std::abs(theta) >= 1) return {std::abs(theta), std::copysign(1.0, theta), 0};
  const double t = theta * theta;
  return {t * (15 + t * (3 * t - 10)) / 8, theta * (15 + t * (9 * t - 20)) / 4,
          (15 + t * (45 * t - 60)) / 4};
}

/// Of the monomial, differentiated by the parameters `first` and `second`; −1 is for neither.
double monomial(const int* exponents, const double* x, int size, int first, int second) {
  double product = 1;
  for (int a = 0; a < size; ++a) {
    int power = exponents[a];
    if (a == first) product *= power--;
    if (a == second) product *= power--;
    for (; power > 0; --power) product *= x[a];
  }
  return product;
}

/// Fills the bin from its raw signal and background, and returns its share of the deviance.
double profile_bin(Curve s, Curve b, double count, double centre, double error,
                   Deviance::Bin& bin) {
  b.value += kLeastBackground;
  double gamma = 1, constraint = 0;
  if (error > 0) {
    const double variance = b.value * b.value * error * error;
    const double half = (s.value + centre * b.value - variance) / 2;
    const double root = std::sqrt(half * half + variance * count);
    const double mean = half >= 0 ? half + root : variance * count / (root - half);
    const double excess = count > 0 ? count / mean - 1 : -1;
    gamma = std::max(centre + b.value * error * error * excess, 0.0);
    constraint = std::pow((gamma - centre) / error, 2);
  }
  const double mean = s.value + gamma * b.value, ratio = count > 0 ? count / mean : 0;
  const double slope = 2 * (1 - ratio), bend = count > 0 ? 2 * ratio / mean : 0;
  double ss = bend, sb = bend * gamma, bb = bend * gamma * gamma;
  if (error > 0 && gamma > 0) {  // γ follows its minimum, which flattens the rest
    const double sg = bend * b.value, bg = sg * gamma + slope;
    const double gg = sg * b.value + 2 / (error * error);
    ss -= sg * sg / gg;
    sb -= sg * bg / gg;
    bb -= bg * bg / gg;
  }
  bin = {s.value,
         b.value,
         gamma,
         slope * s.slope,
         slope * gamma * b.slope,
         ss * s.slope * s.slope + slope * s.bend,
         sb * s.slope * b.slope,
         bb * b.slope * b.slope + slope * gamma * b.bend};
  if (count == 0) return 2 * mean + constraint;
  const double surplus = (mean - count) / count;  // in this form, high counts lose no digits
  return 2 * count * (surplus - std::log1p(surplus)) + constraint;
}

void add_scaled(double* sum, const double* row, double weight, int size) {
  for (int i = 0; i < size; ++i) sum[i] += weight * row[i];
}

double dot(const double* a, const double* b, int size) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

int multiplier_size(const Model& m) { return 1 + m.n_interests * (1 + m.n_interests); }

}  // namespace

Deviance::Deviance(const Model& m)
    : model_(m),
      bins_(m.n_bins),
      point_(m.n_parameters()),
      pulls_(m.n_nuisances),
      multipliers_((m.n_monomials() + 1) * multiplier_size(m)),
      factors_(1 + m.n_backgrounds()),
      shapes_((m.n_monomials() + m.n_backgrounds()) * m.n_bins),
      jacobians_(2 * m.n_parameters() * m.n_bins),
      scratch_(3 * m.n_bins + m.n_nuisances) {
  for (int k = 0; k < m.n_monomials(); ++k) {
    terms_.push_back({&m.signal[k * m.histogram_size()], 0, k});
  }
  for (int p = 0; p < m.n_backgrounds(); ++p) {
    const int multiplier = m.follows_tth[p] ? m.n_monomials() : 0;
    terms_.push_back({&m.backgrounds[p * m.histogram_size()], 1 + p, multiplier});
  }
}

void Deviance::find_multipliers(const double* x) {
  const int n = model_.n_interests, size = multiplier_size(model_);
  double* tth = &multipliers_[model_.n_monomials() * size];
  std::fill_n(tth, size, 0.0);
  for (int k = 0; k < model_.n_monomials(); ++k) {
    const int* exponents = model_.exponents.data() + k * n;
    double* out = &multipliers_[k * size];
    out[0] = monomial(exponents, x, n, -1, -1);
    for (int a = 0; a < n; ++a) {
      if (exponents[a] == 0) continue;  // those entries stay zero
      out[1 + a] = monomial(exponents, x, n, a, -1);
      for (int b = 0; b < n; ++b) out[1 + n + a * n + b] = monomial(exponents, x, n, a, b);
    }
    add_scaled(tth, out, model_.tth[k], size);
  }
  const Curve scale = cushion(tth[0], kTthCushion);
  for (int i = 0; i < n * n; ++i) {
    tth[1 + n + i] = scale.slope * tth[1 + n + i] + scale.bend * tth[1 + i / n] * tth[1 + i % n];
  }
  for (int a = 0; a < n; ++a) tth[1 + a] *= scale.slope;
  tth[0] = scale.value;
}

double Deviance::value(const double* point, const double* data) {
  const Model& m = model_;
  const int n_bins = m.n_bins;
  const double* theta = point + m.n_interests;
  std::copy_n(point, m.n_parameters(), point_.begin());
  find_multipliers(point);
  for (std::size_t p = 0; p < factors_.size(); ++p) {
    factors_[p] = std::exp(dot(m.log_factors.data() + p * m.n_nuisances, theta, m.n_nuisances));
  }

  double *signal = scratch_.data(), *background = signal + n_bins;
  std::fill_n(signal, 2 * n_bins, 0.0);
  for (std::size_t t = 0; t < terms_.size(); ++t) {
    const auto [histogram, process, multiplier] = terms_[t];
    double* shape = &shapes_[t * n_bins];
    std::copy_n(histogram, n_bins, shape);
    for (int j = 0; j < m.n_shapes; ++j) {
      const double *odd = histogram + (1 + j) * n_bins, *even = odd + m.n_shapes * n_bins;
      add_scaled(shape, odd, theta[j], n_bins);
      add_scaled(shape, even, even_weight(theta[j]).value, n_bins);
    }
    const double scale = factors_[process] * multipliers_[multiplier * multiplier_size(m)];
    add_scaled(process ? background : signal, shape, scale, n_bins);
  }

  double total = 0;
  for (int i = 0; i < n_bins; ++i) {
    total += profile_bin(cushion(signal[i], m.signal_cushions[i]),
                         cushion(background[i], m.background_cushions[i]), data[i],
                         data[n_bins + i], m.errors[i], bins_[i]);
  }
  for (int j = 0; j < m.n_nuisances; ++j) pulls_[j] = theta[j] - data[2 * n_bins + j];
  return total + dot(pulls_.data(), pulls_.data(), m.n_nuisances);
}

/// Adds to its Jacobian, and its own second derivatives to the Hessian's lower triangle.
void Deviance::add_term_derivatives(std::size_t index, double* hessian) {
  const Model& m = model_;
  const int n_bins = m.n_bins, n = m.n_parameters(), first = m.n_interests;
  const auto [histogram, process, multiplier] = terms_[index];
  const double* q = &multipliers_[multiplier * multiplier_size(m)];
  const double *logs = m.log_factors.data() + process * m.n_nuisances,
               *shape = &shapes_[index * n_bins];
  const double factor = factors_[process], scale = factor * q[0];
  double* jacobian = jacobians_.data() + (process ? n * n_bins : 0);
  const double* slopes = scratch_.data() + (process ? n_bins : 0);
  double* by_shape = scratch_.data() + 3 * n_bins;

  const double whole = dot(slopes, shape, n_bins);
  for (int a = 0; a < first; ++a) {
    if (q[1 + a] != 0) add_scaled(jacobian + a * n_bins, shape, factor * q[1 + a], n_bins);
    add_scaled(hessian + a * n, q + 1 + first + a * first, factor * whole, a + 1);
  }
  for (int j = 0; j < m.n_nuisances; ++j) {
    double *column = jacobian + (first + j) * n_bins, *row = hessian + (first + j) * n;
    by_shape[j] = 0;
    if (j < m.n_shapes) {
      const double *odd = histogram + (1 + j) * n_bins, *even = odd + m.n_shapes * n_bins;
      const Curve weight = even_weight(point_[first + j]);
      const double of_even = dot(slopes, even, n_bins);
      add_scaled(column, odd, scale, n_bins);
      add_scaled(column, even, scale * weight.slope, n_bins);
      by_shape[j] = dot(slopes, odd, n_bins) + weight.slope * of_even;
      row[first + j] += scale * weight.bend * of_even;
    } else if (logs[j] == 0) {
      continue;
    }
    add_scaled(column, shape, scale * logs[j], n_bins);
    const double by_j = logs[j] * whole + by_shape[j];
    add_scaled(row, q + 1, factor * by_j, first);
    add_scaled(row + first, logs, scale * by_j, j + 1);
    add_scaled(row + first, by_shape, scale * logs[j], j + 1);
  }
}

void Deviance::differentiate(double* gradient, double* hessian) {
  const int n_bins = model_.n_bins, n = model_.n_parameters(), first = model_.n_interests;
  std::fill_n(hessian, n * n, 0.0);
  std::ranges::fill(jacobians_, 0.0);
  double *by_s = scratch_.data(), *by_b = by_s + n_bins;
  for (int i = 0; i < n_bins; ++i) {
    by_s[i] = bins_[i].by_s;
    by_b[i] = bins_[i].by_b;
  }
  for (std::size_t t = 0; t < terms_.size(); ++t) add_term_derivatives(t, hessian);

  const double *s = jacobians_.data(), *b = s + n * n_bins;
  for (int j = 0; j < n; ++j) {
    gradient[j] = dot(by_s, s + j * n_bins, n_bins) + dot(by_b, b + j * n_bins, n_bins);
  }
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n_bins; ++i) {
      const double s_j = s[j * n_bins + i], b_j = b[j * n_bins + i];
      by_s[i] = bins_[i].by_ss * s_j + bins_[i].by_sb * b_j;
      by_b[i] = bins_[i].by_sb * s_j + bins_[i].by_bb * b_j;
    }
    for (int k = 0; k <= j; ++k) {
      hessian[j * n + k] += dot(by_s, s + k * n_bins, n_bins) + dot(by_b, b + k * n_bins, n_bins);
      hessian[k * n + j] = hessian[j * n + k];
    }
  }
  for (int j = first; j < n; ++j) {
    gradient[j] += 2 * pulls_[j - first];
    hessian[j * n + j] += 2;
  }
}

}  // namespace fourtop::likelihood
