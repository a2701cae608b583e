#include "event/variation.hpp"

#include <bit>
#include <cmath>

namespace fourtop {

void Variation::apply(std::span<Jet> jets, std::span<Lepton> leptons, Met& met) const {
  double x = met.pt * std::cos(double{met.phi}), y = met.pt * std::sin(double{met.phi});
  const auto move = [&](auto& object) {
    if (std::abs(object.eta) < eta_min || std::abs(object.eta) >= eta_max) return 1.0;
    const auto bits =
        std::bit_cast<std::uint32_t>(object.phi) ^ std::bit_cast<std::uint32_t>(object.eta) << 1;
    const double gain = is_smearing && std::popcount(bits) % 2 ? -size : size;
    x -= gain * object.pt * std::cos(double{object.phi});
    y -= gain * object.pt * std::sin(double{object.phi});
    object.pt *= 1 + gain;
    return 1 + gain;
  };
  for (Jet& jet : jets) {
    if (moves_jets) jet.mass *= move(jet);
  }
  for (Lepton& lepton : leptons) {
    if (lepton.flavour == kElectron ? moves_electrons : moves_muons) move(lepton);
  }
  met = {static_cast<float>(std::hypot(x, y)), static_cast<float>(std::atan2(y, x))};
}

}  // namespace fourtop
