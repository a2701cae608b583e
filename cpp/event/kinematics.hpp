#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace fourtop {

/// The same azimuth within [-pi, pi].
inline double principal_angle(double phi) {
  return std::abs(phi) <= std::numbers::pi ? phi : std::remainder(phi, 2 * std::numbers::pi);
}

/// The cosine and sine of an azimuth, to 1e-12. The branches in libm's cost several times as much.
inline std::pair<double, double> direction(double phi) {
  const double half = 0.5 * principal_angle(phi), x = half * half;
  double cosine = 1, sine = 1;
#pragma GCC unroll 8
  for (int n = 16; n > 0; n -= 2) {
    cosine = 1 - cosine * (x * (1.0 / (n * (n - 1))));
    sine = 1 - sine * (x * (1.0 / (n * (n + 1))));
  }
  sine *= half;
  return {(cosine - sine) * (cosine + sine), 2 * sine * cosine};
}

struct FourVector {
  double px = 0, py = 0, pz = 0, energy = 0;

  static FourVector from(double pt, double eta, double phi, double mass) {
    const double growth = std::exp(eta);
    const double pz = 0.5 * pt * (growth - 1 / growth);
    const auto [cosine, sine] = direction(phi);
    return {pt * cosine, pt * sine, pz, std::sqrt(pt * pt + pz * pz + mass * mass)};
  }

  FourVector& operator+=(const FourVector& other) {
    px += other.px;
    py += other.py;
    pz += other.pz;
    energy += other.energy;
    return *this;
  }

  double mass() const {
    return std::sqrt(std::max(0.0, energy * energy - px * px - py * py - pz * pz));
  }

  double rapidity() const { return 0.5 * std::log((energy + pz) / (energy - pz)); }
};

/// The angle between two principal azimuths, in [0, pi].
inline double delta_phi(double first, double second) {
  return std::numbers::pi - std::abs(std::numbers::pi - std::abs(first - second));
}

inline double delta_r(double eta1, double phi1, double eta2, double phi2) {
  const double eta = eta1 - eta2, phi = delta_phi(phi1, phi2);
  return std::sqrt(eta * eta + phi * phi);
}

}  // namespace fourtop
