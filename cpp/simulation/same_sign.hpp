#pragma once

#include <Pythia8/Pythia.h>

#include <array>
#include <map>

namespace fourtop {

/// Steers decays to a same-sign pair of prompt electrons or muons, those from taus included.
/// Any three leptons hold such a pair, so this covers every signal region.
///
/// Decays are redone until they pass, and the event then weighs their probability of passing.
class SameSignFilter {
 public:
  explicit SameSignFilter(Pythia8::Pythia& pythia) : pythia_(pythia) {}

  /// The chance that the event's final particles decay so, from Pythia's branching ratios.
  double probability(const Pythia8::LHAup& event);

  /// Whether to keep these resonance decays. Taus count as leptons by chance, as they will decay.
  bool keeps(const Pythia8::Event& process);

  /// Decays the taus of a finished event, which `mayDecay` has held back, until it passes.
  bool decay_taus();

 private:
  /// The chances of none, one and more leptons: [positive][negative].
  using Chances = std::array<std::array<double, 3>, 3>;

  const Chances& chances(int id);
  Chances chances_from_decays(int id);
  static Chances together(const Chances& a, const Chances& b);

  Pythia8::Pythia& pythia_;
  std::map<int, Chances> known_;
};

}  // namespace fourtop
