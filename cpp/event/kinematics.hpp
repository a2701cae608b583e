#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fourtop {

struct FourVector {
  double px = 0, py = 0, pz = 0, energy = 0;

  static FourVector from(double pt, double eta, double phi, double mass) {
    const double growth = std::exp(eta);
    const double pz = 0.5 * pt * (growth - 1 / growth);
    return {pt * std::cos(phi), pt * std::sin(phi), pz, std::sqrt(pt * pt + pz * pz + mass * mass)};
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

/// The angle between two azimuths, in [0, pi].
inline double delta_phi(double first, double second) {
  constexpr double kTurn = 2 * std::numbers::pi;
  double difference = std::abs(first - second);
  if (difference > kTurn) difference = std::fmod(difference, kTurn);
  return std::min(difference, kTurn - difference);
}

inline double delta_r(double eta1, double phi1, double eta2, double phi2) {
  const double eta = eta1 - eta2, phi = delta_phi(phi1, phi2);
  return std::sqrt(eta * eta + phi * phi);
}

}  // namespace fourtop
