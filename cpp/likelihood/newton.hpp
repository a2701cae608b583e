// Minimises the deviance by Newton's method, damped as Levenberg and Marquardt do.
#pragma once

#include "likelihood/deviance.hpp"

namespace fourtop::likelihood {

/// For one thread.
class Newton {
 public:
  /// It stops once the minimum is nearer than `tolerance`, which is relative above a deviance of 1.
  Newton(const Model& model, double tolerance);

  /// Moves the free parameters of `point` to a local minimum. Returns the deviance there, or NaN
  /// if it has not converged.
  double minimise(double* point, const bool* is_free, const double* data);

 private:
  /// The fall that the quadratic model promises for `step_`, or NaN if it has no minimum.
  double find_step(double damping);

  const Model& model_;
  double tolerance_;
  Deviance deviance_;
  std::vector<int> moving_;
  std::vector<double> gradient_, hessian_, cholesky_, step_, trial_;
};

}  // namespace fourtop::likelihood
