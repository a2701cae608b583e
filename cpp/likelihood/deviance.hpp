// −2 ln L over that of the saturated model, with its exact gradient and Hessian.
#pragma once

#include "likelihood/model.hpp"

namespace fourtop::likelihood {

/// Each bin's own nuisance γ is profiled in closed form, so it is no parameter. For one thread.
class Deviance {
 public:
  struct Bin {
    double signal, background, gamma;  // the bin expects signal + gamma × background
    double by_s, by_b, by_ss, by_sb, by_bb;
  };

  explicit Deviance(const Model& model);

  double value(const double* point, const double* data);

  /// At the point of the last call of `value`. The Hessian is whole, and row by row.
  void differentiate(double* gradient, double* hessian);

  const std::vector<Bin>& bins() const { return bins_; }

 private:
  /// What one histogram adds to the signal or to the background.
  struct Term {
    const double* histogram;
    int process, multiplier;
  };

  void find_multipliers(const double* interests);
  void add_term_derivatives(std::size_t index, double* hessian);

  const Model& model_;
  std::vector<Term> terms_;
  std::vector<Bin> bins_;
  std::vector<double> point_, pulls_;
  std::vector<double> multipliers_;  // value, gradient and Hessian of each monomial, then of ttH
  std::vector<double> factors_;      // for each process
  std::vector<double> shapes_;       // [term][bin], at the present shape nuisances
  std::vector<double> jacobians_;    // [signal or background][parameter][bin]
  std::vector<double> scratch_;
};

}  // namespace fourtop::likelihood
