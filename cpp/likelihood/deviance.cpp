#include "likelihood/deviance.hpp"

// Without fused multiply-adds, both builds give the same bits.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
#define FOURTOP_WIDE [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define FOURTOP_WIDE
#endif

namespace fourtop::likelihood {
namespace {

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

Lane* lanes(std::vector<double>& values) { return reinterpret_cast<Lane*>(values.data()); }

const Lane* lanes(const std::vector<double>& values) {
  return reinterpret_cast<const Lane*>(values.data());
}

void add_scaled(Lane* sum, const Lane* row, double weight, int size) {
  for (int i = 0; i < size; ++i) sum[i] += weight * row[i];
}

double total(const Lane& sum) { return (sum[0] + sum[2]) + (sum[1] + sum[3]); }

double dot(const Lane* a, const Lane* b, int size) {
  Lane sum{};
  for (int i = 0; i < size; ++i) sum += a[i] * b[i];
  return total(sum);
}

}  // namespace

Deviance::Deviance(const Model& m)
    : model_(m),
      bins_(m.n_bins),
      point_(m.n_parameters()),
      pulls_(m.n_nuisances),
      even_weights_(m.n_shapes),
      monomials_(m.n_monomials),
      multiplier_(m.n_interests),
      by_shape_(m.n_shapes),
      factors_(m.terms.size()),
      scales_(m.terms.size()),
      shapes_(m.terms.size() * m.row_size()),
      rows_(kParts * m.row_size()),
      bends_(kParts * rows_.size()),
      jacobian_(m.n_parameters() * rows_.size()) {}

FOURTOP_WIDE double Deviance::value(const double* point, const double* data) {
  const Model& m = model_;
  const int n_bins = m.n_bins, n_lanes = m.n_lanes(), row = m.row_size(), n = m.n_interests;
  const double* theta = point + n;
  std::copy_n(point, m.n_parameters(), point_.begin());
  for (int k = 0; k < m.n_monomials; ++k) {
    monomials_[k] = monomial(m.exponents.data() + k * n, point, n, -1, -1);
  }
  for (int j = 0; j < m.n_shapes; ++j) even_weights_[j] = even_weight(theta[j]);

  std::ranges::fill(rows_, 0.0);
  for (std::size_t t = 0; t < m.terms.size(); ++t) {
    const Term& term = m.terms[t];
    double exponent = 0, polynomial = 0;
    for (const auto [j, log] : term.log_factors) exponent += log * theta[j];
    for (const auto [k, coefficient] : term.polynomial) polynomial += coefficient * monomials_[k];
    factors_[t] = std::exp(exponent);
    scales_[t] = factors_[t] * polynomial;
    const Lane* histogram = lanes(term.histogram);
    Lane* shape = lanes(shapes_) + t * n_lanes;
    std::copy_n(term.histogram.begin(), row, shapes_.begin() + t * row);
    for (const int j : term.shapes) {
      const Lane *odd = histogram += n_lanes, *even = histogram += n_lanes;
      for (int i = 0; i < n_lanes; ++i)
        shape[i] += theta[j] * odd[i] + even_weights_[j].value * even[i];
    }
    add_scaled(lanes(rows_) + term.part * n_lanes, shape, scales_[t], n_lanes);
  }

  double sum = 0;
  for (int i = 0; i < n_bins; ++i) {
    ByPart raw, centres, errors;
    for (int k = 0; k < kParts; ++k) {
      raw[k] = rows_[k * row + i];
      centres[k] = data[(1 + k) * n_bins + i];
      errors[k] = m.errors[k * n_bins + i];
    }
    sum += bins_[i].profile(raw, centres, errors, data[i], m.signal_cushions[i],
                            m.background_cushions[i]);
  }
  for (int j = 0; j < m.n_nuisances; ++j) {
    pulls_[j] = m.constraints[j] * (theta[j] - data[(1 + kParts) * n_bins + j]);
    sum += pulls_[j] * pulls_[j];
  }
  return sum;
}

/// Adds to the Jacobian, and the term's own second derivatives to the Hessian's lower triangle.
void Deviance::add_term_derivatives(std::size_t index, double* hessian) {
  const Model& m = model_;
  const Term& term = m.terms[index];
  const int n_lanes = m.n_lanes(), n = m.n_parameters(), first = m.n_interests;
  const Lane *shape = lanes(shapes_) + index * n_lanes,
             *slopes = lanes(rows_) + term.part * n_lanes;
  const auto column = [&](int parameter) {
    return lanes(jacobian_) + (parameter * kParts + term.part) * n_lanes;
  };
  const double factor = factors_[index], scale = scales_[index];
  const double whole = dot(slopes, shape, n_lanes);

  for (int a = 0; a < first; ++a) {
    multiplier_[a] = 0;
    for (const auto [k, coefficient] : term.polynomial) {
      const int* exponents = m.exponents.data() + k * first;
      if (exponents[a] == 0) continue;
      const auto by = [&](int b) {
        return factor * coefficient * monomial(exponents, point_.data(), first, a, b);
      };
      multiplier_[a] += by(-1);
      for (int b = 0; b <= a; ++b) hessian[a * n + b] += exponents[b] ? whole * by(b) : 0;
    }
    if (multiplier_[a] != 0) add_scaled(column(a), shape, multiplier_[a], n_lanes);
  }
  const Lane* histogram = lanes(term.histogram);
  for (const int j : term.shapes) {
    const Lane *odd = histogram += n_lanes, *even = histogram += n_lanes;
    const Curve weight = even_weights_[j];
    Lane slope{}, bend{}, *own = column(first + j);
    for (int i = 0; i < n_lanes; ++i) {
      const Lane change = odd[i] + weight.slope * even[i];
      own[i] += scale * change;
      slope += slopes[i] * change;
      bend += slopes[i] * even[i];
    }
    double* row = hessian + (first + j) * n;
    by_shape_[j] = total(slope);
    row[first + j] += scale * weight.bend * total(bend);
    for (int a = 0; a < first; ++a) row[a] += multiplier_[a] * by_shape_[j];
  }
  for (const auto [j, log] : term.log_factors) {
    add_scaled(column(first + j), shape, scale * log, n_lanes);
    double* row = hessian + (first + j) * n;
    for (int a = 0; a < first; ++a) row[a] += multiplier_[a] * log * whole;
    for (const int k : term.shapes) row[first + k] += scale * log * by_shape_[k];
    for (const auto [k, other] : term.log_factors) {
      if (k > j) break;
      row[first + k] += scale * log * other * whole;
    }
  }
}

FOURTOP_WIDE void Deviance::differentiate(double* gradient, double* hessian) {
  const Model& m = model_;
  const int n = m.n_parameters(), row = m.row_size(), n_lanes = m.n_lanes();
  const int size = kParts * n_lanes;
  std::fill_n(hessian, n * n, 0.0);
  std::ranges::fill(jacobian_, 0.0);
  std::ranges::fill(rows_, 0.0);
  for (int i = 0; i < m.n_bins; ++i) {
    ByPart slopes;
    std::array<ByPart, kParts> bends;
    bins_[i].differentiate(slopes, bends);
    for (int k = 0; k < kParts; ++k) {
      rows_[k * row + i] = slopes[k];
      for (int l = 0; l < kParts; ++l) bends_[(k * kParts + l) * row + i] = bends[k][l];
    }
  }
  for (std::size_t t = 0; t < m.terms.size(); ++t) add_term_derivatives(t, hessian);

  const Lane *jacobian = lanes(jacobian_), *bends = lanes(bends_);
  Lane* rows = lanes(rows_);
  for (int j = 0; j < n; ++j) gradient[j] = dot(rows, jacobian + j * size, size);
  for (int j = 0; j < n; ++j) {
    const Lane* column = jacobian + j * size;
    for (int k = 0; k < kParts; ++k) {
      for (int i = 0; i < n_lanes; ++i) {
        Lane sum{};
        for (int l = 0; l < kParts; ++l) {
          sum += bends[k * size + l * n_lanes + i] * column[l * n_lanes + i];
        }
        rows[k * n_lanes + i] = sum;
      }
    }
    for (int k = 0; k <= j; ++k) {
      hessian[j * n + k] += dot(rows, jacobian + k * size, size);
      hessian[k * n + j] = hessian[j * n + k];
    }
  }
  for (int j = m.n_interests; j < n; ++j) {
    gradient[j] += 2 * pulls_[j - m.n_interests];
    hessian[j * n + j] += 2 * m.constraints[j - m.n_interests];
  }
}

}  // namespace fourtop::likelihood
