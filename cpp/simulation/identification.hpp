#pragma once

#include <classes/DelphesFormula.h>

#include "simulation/card.hpp"
#include "simulation/detector.hpp"

namespace fourtop {

/// Sorts a card's leptons into loose and tight ones, as a Run 2 analysis does. Delphes has no
/// module for this, so presets/detector_cards/run2.tcl sets it up, as `LeptonIdentification`.
class LeptonIdentification {
 public:
  static bool is_wanted(ExRootConfReader& card);

  /// Make it before Delphes is initialised, since its modules read our arrays, and `connect` after.
  LeptonIdentification(ExRootConfReader& card, Delphes& delphes);
  void connect(Delphes& delphes);
  bool precedes(const DelphesModule& module) const { return before_ == module.GetName(); }

  /// Gives the weight that makes up for the forcing; 0 if a forced fake is not isolated.
  double identify(const TObjArray& particles, const Forcing& forcing);

  double flip_chance(double pt, double eta) const { return flip_formula_->Eval(pt, eta); }
  /// Reverses the charge of one tight electron, and gives the chance that any had flipped.
  double force_flip();

 private:
  struct Flavour {
    std::string source;
    double efficiency;
    TObjArray *loose, *tight, *reconstructed = nullptr;
  };

  std::string before_, surroundings_source_;
  double fake_rate_;
  std::unique_ptr<DelphesFormula> flip_formula_ = std::make_unique<DelphesFormula>();
  Flavour electrons_, muons_;
  TObjArray* surroundings_ = nullptr;
};

}  // namespace fourtop
