#pragma once

#include <Pythia8/LesHouches.h>

#include <string>
#include <vector>

namespace fourtop {

/// One helicity, or a `helas::marker`, for each leg.
using Helicities = std::vector<int>;

/// One of MadGraph's compiled subprocesses.
struct Subprocess {
  int number;            // after the @ of its process line
  std::vector<int> ids;  // of its legs, the incoming two first
  std::vector<Helicities> helicities;
  double (*squared)(const double* momenta, const int* helicities, const int* crossings);
};

/// A Les Houches event, with its particles in the order of the subprocess's legs.
class HardEvent {
 public:
  HardEvent(const Subprocess& subprocess, std::vector<Pythia8::Vec4> momenta);

  const Subprocess& subprocess() const { return subprocess_; }
  const Pythia8::Vec4& momentum(int leg) const { return momenta_[leg]; }

  /// Summed over colours, and up to a constant factor.
  double squared_amplitude(const Helicities& helicities) const;
  /// The same for each of the subprocess's helicities, with the parameters of its making.
  const std::vector<double>& helicity_rates() const { return helicity_rates_; }

 private:
  const Subprocess& subprocess_;
  std::vector<Pythia8::Vec4> momenta_;
  std::vector<double> packed_;
  std::vector<int> uncrossed_;
  std::vector<double> helicity_rates_;
};

/// MadGraph's standalone output. Its parameters are global, so a program holds one of these.
class MatrixElements {
 public:
  /// The folder has matrix.so, subprocesses.txt, param_card.dat and ident_card.dat.
  explicit MatrixElements(const std::string& folder);

  HardEvent match(const Pythia8::LHAup& event) const;

  /// `name` is BLOCK_code. It takes effect at the next `update`.
  void set(const std::string& name, double value);
  void update(double alpha_s);

 private:
  template <class Symbol>
  Symbol* find(const std::string& name) const;

  void* library_;
  std::vector<Subprocess> subprocesses_;
  void (*change_parameter_)(const char*, const double*, std::size_t);
  void (*update_couplings_)();
};

}  // namespace fourtop
