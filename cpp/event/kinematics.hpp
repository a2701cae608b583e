#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fourtop {

/// The same azimuth within [-pi, pi].
inline double principal_angle(double phi) {
  return std::abs(phi) <= std::numbers::pi ? phi : std::remainder(phi, 2 * std::numbers::pi);
}

struct FourVector {
  double px = 0, py = 0, pz = 0, energy = 0;

  static FourVector massless(double pt, double eta, double phi) {
    const double pz = pt * std::sinh(eta);
    return {pt * std::cos(phi), pt * std::sin(phi), pz, std::sqrt(pt * pt + pz * pz)};
  }

  static FourVector massive(double pt, double eta, double phi, double mass) {
    FourVector p = massless(pt, eta, phi);
    p.energy = std::hypot(p.energy, mass);
    return p;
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
