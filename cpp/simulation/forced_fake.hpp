#pragma once

#include <Pythia8/Pythia.h>

namespace fourtop {

struct ForcedFake {
  int hadron = 0;     // its entry in the event
  double weight = 0;  // 0 if no try gave a lepton
};

/// Puts a b or c hadron's decay to an electron or a muon in the place of that hadron's jet.
///
/// An isolated lepton needs a hadron that is almost alone, which is too rare to wait for. So one
/// that has most of its jet is given all of it, and the detector's rate of fakes stands for the
/// chance of that. Its decay is tried many times, and one that looks isolated is picked most often.
ForcedFake force_fake(Pythia8::Pythia& pythia, int prompt_charge);

}  // namespace fourtop
