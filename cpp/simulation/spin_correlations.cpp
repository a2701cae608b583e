#include "simulation/spin_correlations.hpp"

#include <map>
#include <numbers>
#include <optional>
#include <stdexcept>

namespace fourtop {
namespace {

using Pythia8::Event;
using Pythia8::Particle;
using Pythia8::Rndm;
using Pythia8::Vec4;

constexpr int kTop = 6, kZ = 23, kW = 24;
constexpr double kSinSquaredWeak = 0.2315;  // the effective value, as in Pythia's Z decays

/// The parent's spin points along `sign` times the direction of `analyser` in its rest frame.
struct Decay {
  int parent, analyser;
  double sign;
  int leg = 0;
  Vec4 direction{};
};

template <class Predicate>
int child(const Event& process, int parent, Predicate is_wanted) {
  for (int i : process[parent].daughterList()) {
    if (is_wanted(process[i])) return i;
  }
  return 0;
}

bool is_fermion(const Particle& p) { return p.isQuark() || p.isLepton(); }
bool is_down_type(const Particle& p) { return is_fermion(p) && p.idAbs() % 2 == 1; }

double left_handed_share(const Particle& fermion) {
  const double right = -fermion.charge() * kSinSquaredWeak;
  const double left = (is_down_type(fermion) ? -0.5 : 0.5) + right;
  return left * left / (left * left + right * right);
}

std::optional<Decay> analyse(const Event& process, int parent, Rndm& random) {
  const int kind = process[parent].idAbs();
  if (kind == kTop) {
    const int w = child(process, parent, [](const Particle& p) { return p.idAbs() == kW; });
    if (const int analyser = w ? child(process, w, is_down_type) : 0) {
      return Decay{parent, analyser, process[parent].id() > 0 ? 1.0 : -1.0};
    }
  } else if (kind == kW || kind == kZ) {
    const auto is_particle = [](const Particle& p) { return is_fermion(p) && p.id() > 0; };
    if (const int analyser = child(process, parent, is_particle)) {
      const bool left = kind == kW || random.flat() < left_handed_share(process[analyser]);
      return Decay{parent, analyser, left ? -1.0 : 1.0};
    }
  }
  return std::nullopt;
}

/// The nearest in momentum: Pythia reorders the particles, and shifts them to give leptons mass.
int leg_of(const Particle& particle, const HardEvent& hard) {
  const auto distance = [&](int leg) { return (hard.momentum(leg) - particle.p()).pAbs2(); };
  int nearest = 0;
  for (int leg = 2; leg < std::ssize(hard.subprocess().ids); ++leg) {
    if (hard.subprocess().ids[leg] != particle.id()) continue;
    if (nearest == 0 || distance(leg) < distance(nearest)) nearest = leg;
  }
  return nearest;
}

std::vector<Decay> find_decays(const Event& process, int first_product, const HardEvent& hard,
                               Rndm& random) {
  std::vector<Decay> decays;
  for (int i = 1; i < first_product; ++i) {
    if (process[i].daughter1() < first_product) continue;
    if (auto decay = analyse(process, i, random)) {
      decay->leg = leg_of(process[i], hard);
      decays.push_back(*decay);
    }
  }
  return decays;
}

helas::SpinState draw_direction(Decay& decay, const HardEvent& hard, Rndm& random) {
  decay.direction = Vec4(0, 0, 1, 0);
  const double theta = std::acos(2 * random.flat() - 1);
  decay.direction.rot(theta, 2 * std::numbers::pi * random.flat());
  const int id = hard.subprocess().ids[decay.leg];
  const Vec4& momentum = hard.momentum(decay.leg);
  const Vec4 axis = decay.sign * decay.direction;
  return std::abs(id) == kTop ? helas::fermion(momentum, id < 0, axis)
                              : helas::vector(momentum, axis);
}

void transform_products(Event& process, int parent, const Pythia8::RotBstMatrix& matrix) {
  for (int i : process[parent].daughterList()) {
    process[i].rotbst(matrix, false);
    transform_products(process, i, matrix);
  }
}

/// The angle about the analyser was uniform, and stays so.
void turn(Event& process, const Decay& decay) {
  const Vec4 parent = process[decay.parent].p();
  Vec4 before = process[decay.analyser].p();
  before.bstback(parent);
  Pythia8::RotBstMatrix matrix;
  matrix.bstback(parent);
  matrix.rot(0, -before.phi());
  matrix.rot(decay.direction.theta() - before.theta(), decay.direction.phi());
  matrix.bst(parent);
  transform_products(process, decay.parent, matrix);
}

}  // namespace

Spins correlate_spins(Event& process, int first_decay_product, const HardEvent& hard,
                      Rndm& random) {
  std::vector<Decay> decays = find_decays(process, first_decay_product, hard, random);
  std::map<Helicities, double> rate_of;
  for (std::size_t i = 0; i < hard.helicity_rates().size(); ++i) {
    Helicities helicities = hard.subprocess().helicities[i];
    const double rate = hard.helicity_rates()[i];
    for (const Decay& decay : decays) helicities[decay.leg] = helas::marker(decay.leg);
    if (rate > 0) rate_of[helicities] += rate;
  }
  if (rate_of.empty()) throw std::runtime_error("the matrix element of an event is not positive");

  Spins spins;
  std::vector<double> rates;
  for (const auto& [helicities, rate] : rate_of) {
    spins.all.push_back(helicities);
    rates.push_back(rate);
  }
  const int drawn = random.pick(rates);
  spins.drawn = spins.all[drawn];
  do {
    for (Decay& decay : decays) spins.states[decay.leg] = draw_direction(decay, hard, random);
    spins.restore();
  } while (hard.squared_amplitude(spins.drawn) < random.flat() * rates[drawn]);
  for (const Decay& decay : decays) turn(process, decay);
  return spins;
}

}  // namespace fourtop
