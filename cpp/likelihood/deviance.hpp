// −2 ln L over that of the saturated model, with its exact gradient and Hessian.
#pragma once

#include "likelihood/bin.hpp"

namespace fourtop::likelihood {

/// The bins' own nuisances are profiled in closed form, so they are no parameters. For one thread.
class Deviance {
 public:
  explicit Deviance(const Model& model);

  double value(const double* point, const double* data);

  /// At the point of the last call of `value`. The Hessian is whole, and row by row.
  void differentiate(double* gradient, double* hessian);

  const std::vector<Bin>& bins() const { return bins_; }

 private:
  void add_term_derivatives(std::size_t index, double* hessian);

  const Model& model_;
  std::vector<Bin> bins_;
  std::vector<double> point_, pulls_;
  std::vector<Curve> even_weights_;  // for each shape nuisance
  std::vector<double> monomials_;    // the value of each
  std::vector<double>
      multiplier_;  // the gradient of one term's scale, by the parameters of interest
  std::vector<double> by_shape_;
  std::vector<double> factors_, scales_;  // for each term: without its polynomial, and with it
  std::vector<double> shapes_;            // [term][bin], at the present shape nuisances
  std::vector<double> rows_;              // [part][bin]: the raw rates, and later the slopes
  std::vector<double> bends_;             // [part][part][bin]
  std::vector<double> jacobian_;          // [parameter][part][bin]
};

}  // namespace fourtop::likelihood
