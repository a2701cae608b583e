#pragma once

#include <Pythia8/Basics.h>

#include <array>
#include <complex>

/// Spin states along any axis, for MadGraph's matrix elements, which know only helicities.
///
/// The matrix elements are linked with `--wrap` on the three routines that give an external
/// particle its wavefunction. For a leg whose helicity is `marker(leg)`, our wrappers return the
/// superposition of helicities that `polarise` last set.
namespace fourtop::helas {

inline constexpr int kMaxLegs = 20;

/// Amplitudes for the helicities -1, 0 and +1, in MadGraph's phase convention.
using SpinState = std::array<std::complex<double>, 3>;

/// Finds the unwrapped routines in a library that dlopen has loaded.
void attach(void* library);

/// An outgoing fermion or antifermion with its spin along `axis`, a unit vector in its rest frame.
SpinState fermion(const Pythia8::Vec4& momentum, bool is_antiparticle, const Pythia8::Vec4& axis);

/// An outgoing vector boson with one unit of spin along `axis`.
SpinState vector(const Pythia8::Vec4& momentum, const Pythia8::Vec4& axis);

void polarise(int leg, const SpinState& state);

constexpr int marker(int leg) { return 100 + leg; }

}  // namespace fourtop::helas
