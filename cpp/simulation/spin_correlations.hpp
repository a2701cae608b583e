#pragma once

#include <Pythia8/Event.h>

#include <map>

#include "simulation/helas.hpp"
#include "simulation/matrix_elements.hpp"

namespace fourtop {

/// The helicities at which the production amplitude stands for the event with its decays.
/// Decayed particles have a `helas::marker`; the entries differ in the other legs.
struct Spins {
  std::vector<Helicities> all;
  Helicities drawn;                        // one of them, in proportion to its share of the rate
  std::map<int, helas::SpinState> states;  // of the decayed legs

  /// Makes the markers stand for these states again, after other decays were turned.
  void restore() const {
    for (const auto& [leg, state] : states) helas::polarise(leg, state);
  }
};

/// Turns the isotropic decays of tops, W and Z so that they follow the full matrix element, in the
/// narrow-width limit. Entries from `first_decay_product` on are those that Pythia has added.
///
/// With massless decay products, each decay selects one pure spin state of its parent. The rate is
/// then the production rate into those states, which the sum over all states bounds.
Spins correlate_spins(Pythia8::Event& process, int first_decay_product, const HardEvent& hard,
                      Pythia8::Rndm& random);

}  // namespace fourtop
