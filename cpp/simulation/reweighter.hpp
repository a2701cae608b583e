#pragma once

#include <Pythia8/Pythia.h>

#include "simulation/spin_correlations.hpp"

namespace fourtop {

/// The weights of an event at other parameters and other scales, over its own.
class Reweighter {
 public:
  /// The file has one line for each item: `names BLOCK_code...`, then `generated value...`, then
  /// any number of `point value...` and of `scales renormalisation factorisation`. If the events
  /// have other parton densities than Pythia's, `densities grid-file alpha_s(m_Z) loops` names
  /// them.
  Reweighter(const std::string& path, MatrixElements& matrix_elements, Pythia8::Pythia& pythia);

  /// One ratio for each point, then one for each pair of scale factors.
  std::vector<double> ratios(const Pythia8::LHAup& event, const HardEvent& hard,
                             const Spins& spins);

 private:
  using Values = std::vector<double>;

  void use_densities(std::istream& words);
  double rate(const Values& point, double alpha_s, const HardEvent& hard, const Spins& spins);
  double parton_flux(const Pythia8::LHAup& event, double scale) const;

  MatrixElements& matrix_elements_;
  std::vector<std::string> names_;
  Values generated_;
  std::vector<Values> points_, scale_factors_;
  Pythia8::PDFPtr proton_;
  Pythia8::AlphaStrong running_;
};

}  // namespace fourtop
