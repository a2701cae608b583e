// A binned model in HistFactory's form, whose signal is a polynomial in the parameters of interest.
#pragma once

#include <cstdint>
#include <vector>

namespace fourtop::likelihood {

/// A histogram has 1 + 2 n_shapes rows of n_bins: the nominal one, then (up − down) / 2 for each
/// shape nuisance, then (up + down) / 2 − nominal for each.
///
/// A point lists the parameters of interest, the shape nuisances and the other nuisances.
/// A data set lists the counts, the centres of the bins' own nuisances, and those of the others.
struct Model {
  int n_interests, n_nuisances, n_shapes, n_bins;
  std::vector<int> exponents;             // [monomial][interest]; the first is the constant
  std::vector<double> signal;             // a histogram for each monomial
  std::vector<double> tth;                // the scale of ttH: a coefficient for each monomial
  std::vector<double> backgrounds;        // a histogram for each
  std::vector<std::uint8_t> follows_tth;  // for each background
  std::vector<double> log_factors;        // [the signal, then each background][nuisance]
  std::vector<double> errors;             // of each bin's background, relative
  std::vector<double> signal_cushions, background_cushions;  // see `cushion` in deviance.cpp
  std::vector<double> lower, upper;                          // of the parameters of interest

  int n_parameters() const { return n_interests + n_nuisances; }
  int n_monomials() const { return static_cast<int>(tth.size()); }
  int n_backgrounds() const { return static_cast<int>(follows_tth.size()); }
  int histogram_size() const { return (1 + 2 * n_shapes) * n_bins; }
  int data_size() const { return 2 * n_bins + n_nuisances; }
};

}  // namespace fourtop::likelihood
