#pragma once

#include <Pythia8/Pythia.h>

namespace fourtop {

struct ForcedFake {
  int hadron = 0;     // its entry in the event
  double weight = 0;  // 0 if no try gave a lepton
};

/// Decays the b and c hadrons of a finished event many times, and puts one decay with an electron
/// or a muon in the place of the first. One whose lepton looks isolated is picked most often.
///
/// Weighted, and with that lepton required, the events are those with a non-prompt lepton.
ForcedFake force_fake(Pythia8::Pythia& pythia);

}  // namespace fourtop
