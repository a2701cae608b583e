// What cuts ask of an event's selected objects.
#pragma once

#include <limits>

#include "event/kinematics.hpp"
#include "event/objects.hpp"

namespace fourtop {

inline int total_charge(const Objects& objects) {
  int charge = 0;
  for (const Lepton& lepton : objects.leptons) charge += lepton.charge;
  return charge;
}

/// The least of `value(mass, whether the charges are opposite)` over pairs of one flavour.
template <class Value>
double least_of_pairs(const std::vector<Lepton>& leptons, Value value) {
  double least = std::numeric_limits<double>::infinity();
  for (int i = 0; i < std::ssize(leptons); ++i) {
    for (int j = 0; j < i; ++j) {
      const Lepton &a = leptons[i], &b = leptons[j];
      if (a.flavour != b.flavour) continue;
      FourVector pair = FourVector::massless(a.pt, a.eta, a.phi);
      pair += FourVector::massless(b.pt, b.eta, b.phi);
      least = std::min(least, value(pair.mass(), a.charge != b.charge));
    }
  }
  return least;
}

/// Of the nearest pair of one flavour and opposite charges; infinite without one.
inline double z_distance(const std::vector<Lepton>& leptons, double z_mass) {
  return least_of_pairs(leptons, [=](double mass, bool is_neutral) {
    return is_neutral ? std::abs(mass - z_mass) : std::numeric_limits<double>::infinity();
  });
}

/// Of all jets and leptons, and MET with no p_z: the reconstructed four-top mass.
inline double total_mass(const Objects& objects) {
  FourVector total = FourVector::massless(objects.met.pt, 0, objects.met.phi);
  for (const auto* jets : {&objects.b_jets, &objects.light_jets}) {
    for (const Jet& jet : *jets) total += FourVector::massive(jet.pt, jet.eta, jet.phi, jet.mass);
  }
  for (const Lepton& l : objects.leptons) total += FourVector::massless(l.pt, l.eta, l.phi);
  return total.mass();
}

}  // namespace fourtop
