#pragma once

#include <classes/DelphesFormula.h>

#include <map>
#include <memory>

#include "simulation/card.hpp"

namespace fourtop {

/// Draws the b tags of the stored jets again, with the efficiencies of the card's BTagging modules.
class Tagging {
 public:
  /// With `is_nested`, one random number decides all of a jet's bits.
  Tagging(Delphes& delphes, const TObjArray& stored_jets, bool is_nested);

  /// Of bit 0.
  double chance(int flavour, double pt, double eta) const;

  /// With `favours_many`, bit 0 is drawn in proportion to the event's worth. Gives the weight.
  double redraw(bool favours_many) const;

 private:
  struct WorkingPoint {
    int bit;
    const TObjArray* jets;
    std::map<int, std::unique_ptr<DelphesFormula>> formulas;  // by flavour

    double efficiency(int flavour, const TLorentzVector& jet) const;
  };

  /// Of bit 0; 0 if no module has tagged this very jet.
  double chance(const Candidate& jet) const;
  void nest(Candidate& jet) const;

  std::vector<WorkingPoint> points_;
  const TObjArray& stored_jets_;
  bool is_nested_;
};

}  // namespace fourtop
