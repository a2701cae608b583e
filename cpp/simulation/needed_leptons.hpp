#pragma once

#include <classes/DelphesFormula.h>

#include <map>
#include <memory>

#include "simulation/card.hpp"

namespace fourtop {

/// Whether a lepton that the event cannot spare passes a step with this chance. It is made to pass
/// more often than that, and `weight` is multiplied by what makes up for it.
bool passes_as_needed(double chance, double& weight);

/// The entry of the hadron in whose decay a lepton was made, directly or through a tau; or -1.
int parent_hadron(const Candidate& lepton, const TObjArray& particles);

/// Draws the verdicts of a card's Efficiency modules again, for the prompt electrons and muons.
class NeededLeptons {
 public:
  /// Call it after the module has run. Gives the weight.
  double redraw(DelphesModule& efficiency, const TObjArray& particles);

 private:
  struct Step {
    DelphesFormula formula;
    TObjArray *input, *output;
    bool uses_momentum;
  };
  Step& step_of(DelphesModule& efficiency);

  std::map<const DelphesModule*, std::unique_ptr<Step>> steps_;
};

}  // namespace fourtop
