// A binned model in HistFactory's form, whose rates are polynomials in the parameters of interest.
#pragma once

#include <vector>

namespace fourtop::likelihood {

/// What a bin expects. Each part comes from other simulated events, and so has its own nuisance γ.
enum Part { kStandard, kChange, kBackground, kParts };

/// Sums over bins go four at a time, in the same order on every processor.
using Lane = double __attribute__((vector_size(32), aligned(8), may_alias));
inline constexpr int kLaneSize = 4;

/// One entry of a sparse row.
struct Entry {
  int index;
  double value;
};

/// A histogram, times a polynomial, times exp(Σ log_factor × nuisance).
struct Term {
  Part part;
  std::vector<int> shapes;  // the nuisances that change the histogram, rising
  /// Rows of `row_size`: the nominal one, and then for each of `shapes` its odd part,
  /// (up − down) / 2, and its even part, (up + down) / 2 − nominal.
  std::vector<double> histogram;
  std::vector<Entry> polynomial;   // by monomial
  std::vector<Entry> log_factors;  // by nuisance, rising; none is that of a shape
};

/// A point lists the parameters of interest, the shape nuisances and the other nuisances.
/// A data set lists the counts, the centres of each part's γ, and those of the other nuisances.
struct Model {
  int n_interests, n_nuisances, n_shapes, n_bins, n_monomials;
  std::vector<int> exponents;  // [monomial][interest]
  std::vector<Term> terms;
  std::vector<double> constraints;  // by nuisance: 1 for a unit Gaussian, and 0 for a free one
  std::vector<double> errors;       // [part][bin], relative
  std::vector<double> signal_cushions, background_cushions;  // see `cushion` in bin.hpp
  std::vector<double> lower, upper;                          // of the parameters of interest

  int n_parameters() const { return n_interests + n_nuisances; }
  int n_lanes() const { return (n_bins + kLaneSize - 1) / kLaneSize; }
  int row_size() const { return n_lanes() * kLaneSize; }
  int data_size() const { return (1 + kParts) * n_bins + n_nuisances; }
};

}  // namespace fourtop::likelihood
