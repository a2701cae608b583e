#include "simulation/helas.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace fourtop::helas {
namespace {

using Complex = std::complex<double>;
using Pythia8::Vec4;
using Routine = void (*)(const double* momentum, const double* mass, const int* helicity,
                         const int* sign, Complex* wavefunction);

/// Two entries that carry the momentum, then the four components.
using Wavefunction = std::array<Complex, 6>;
constexpr int kFirstComponent = 2;

Routine spinor, barred_spinor, polarisation_vector;
std::array<SpinState, kMaxLegs> states;

Wavefunction call(Routine routine, const Vec4& p, double mass, int helicity, int sign) {
  const double momentum[] = {p.e(), p.px(), p.py(), p.pz()};
  Wavefunction result;
  routine(momentum, &mass, &helicity, &sign, result.data());
  return result;
}

Complex contract(const Wavefunction& row, const Wavefunction& column) {
  Complex sum;
  for (int i = kFirstComponent; i < 6; ++i) sum += row[i] * column[i];
  return sum;
}

SpinState normalised(SpinState state) {
  const double norm = std::sqrt(std::norm(state[0]) + std::norm(state[1]) + std::norm(state[2]));
  for (Complex& amplitude : state) amplitude /= norm;
  return state;
}

Vec4 boosted(Vec4 at_rest, const Vec4& momentum) {
  at_rest.bst(momentum);
  return at_rest;
}

void superpose(Routine routine, const double* momentum, const double* mass, const int* helicity,
               const int* sign, Complex* result) {
  if (*helicity < marker(0)) return routine(momentum, mass, helicity, sign, result);
  const SpinState& state = states[*helicity - marker(0)];
  std::fill_n(result, 6, Complex());
  for (int pure = -1; pure <= 1; ++pure) {
    if (state[pure + 1] == Complex()) continue;
    Wavefunction term;
    routine(momentum, mass, &pure, sign, term.data());
    std::copy_n(term.begin(), kFirstComponent, result);
    for (int i = kFirstComponent; i < 6; ++i) result[i] += state[pure + 1] * term[i];
  }
}

}  // namespace

void attach(void* library) {
  spinor = reinterpret_cast<Routine>(dlsym(library, "ixxxxx_"));
  barred_spinor = reinterpret_cast<Routine>(dlsym(library, "oxxxxx_"));
  polarisation_vector = reinterpret_cast<Routine>(dlsym(library, "vxxxxx_"));
  if (!spinor || !barred_spinor || !polarisation_vector) {
    throw std::runtime_error("the matrix elements lack the HELAS wavefunctions");
  }
}

// A massless spinor of positive helicity along the axis overlaps only with the spin along it.
SpinState fermion(const Vec4& momentum, bool is_antiparticle, const Vec4& axis) {
  const Vec4 ray = boosted({axis.px(), axis.py(), axis.pz(), 1}, momentum);
  const double mass = momentum.mCalc();
  SpinState state;
  for (int helicity : {-1, 1}) {
    state[helicity + 1] = is_antiparticle
                              ? contract(call(barred_spinor, momentum, mass, helicity, -1),
                                         call(spinor, ray, 0, 1, -1))
                              : contract(call(barred_spinor, ray, 0, 1, 1),
                                         call(spinor, momentum, mass, helicity, 1));
  }
  return normalised(state);
}

SpinState vector(const Vec4& momentum, const Vec4& axis) {
  Vec4 first(1, 0, 0, 0), second(0, 1, 0, 0);
  first.rot(axis.theta(), axis.phi());
  second.rot(axis.theta(), axis.phi());
  first = boosted(first, momentum);
  second = boosted(second, momentum);
  SpinState state;
  for (int helicity : {-1, 0, 1}) {
    // Outgoing wavefunctions are conjugated: the wanted one is (first - i second) / sqrt 2.
    const Wavefunction basis = call(polarisation_vector, momentum, momentum.mCalc(), helicity, 1);
    for (int mu = 0; mu < 4; ++mu) {
      const double metric = mu == 0 ? -1 : 1;
      state[helicity + 1] +=
          metric * Complex(first[mu], -second[mu]) * std::conj(basis[kFirstComponent + mu]);
    }
  }
  return normalised(state);
}

void polarise(int leg, const SpinState& state) { states.at(leg) = state; }

extern "C" {

void __wrap_ixxxxx_(const double* p, const double* m, const int* h, const int* s, Complex* w) {
  superpose(spinor, p, m, h, s, w);
}

void __wrap_oxxxxx_(const double* p, const double* m, const int* h, const int* s, Complex* w) {
  superpose(barred_spinor, p, m, h, s, w);
}

void __wrap_vxxxxx_(const double* p, const double* m, const int* h, const int* s, Complex* w) {
  superpose(polarisation_vector, p, m, h, s, w);
}
}

}  // namespace fourtop::helas
