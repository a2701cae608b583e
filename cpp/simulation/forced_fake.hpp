#pragma once

#include <Pythia8/Pythia.h>

namespace fourtop {

struct ForcedFake {
  int hadron = 0;     // its entry in the event
  double weight = 0;  // 0 if no try gave a lepton
};

/// Turns one jet of a finished event, of any flavour, into an isolated electron or muon.
///
/// The jet becomes a B meson with its momentum, whose leptonic decay is tried many times. One whose
/// lepton is isolated from the other products is picked. The weight has the share of such decays,
/// which gives the leptons their spectrum; the detector's rate of fakes has the rest of the chance.
ForcedFake force_fake(Pythia8::Pythia& pythia, int prompt_charge);

}  // namespace fourtop
