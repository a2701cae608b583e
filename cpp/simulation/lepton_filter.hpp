#pragma once

#include <Pythia8/Pythia.h>

#include <array>
#include <map>
#include <string>

namespace fourtop {

/// The prompt electrons and muons that an event needs for a pair of one sign in the detector.
enum class Steering {
  kInclusive,  // Any will do.
  kSameSign,   // Any three leptons hold such a pair too.
  kFake,       // One, beside which a non-prompt lepton is forced.
  kFlip,       // Two of opposite signs, of which an electron's is then flipped.
};

Steering steering_named(const std::string& name);

/// The chances of none, one and more leptons of each sign.
struct LeptonChances {
  std::array<std::array<double, 3>, 3> of{{{1}}};  // [positive][negative]

  /// One lepton, which is there with this chance.
  static LeptonChances single(int id, double chance);
  /// With those of an independent source.
  LeptonChances& operator*=(const LeptonChances& other);
  double to_pass(Steering steering) const;
};

/// Steers decays to the prompt electrons and muons that are needed, those from taus included.
///
/// Decays are redone until they pass, and the event then weighs their probability of passing.
class LeptonFilter {
 public:
  LeptonFilter(Pythia8::Pythia& pythia, Steering steering) : pythia_(pythia), steering_(steering) {}

  /// The chance that the event's final particles decay so, from Pythia's branching ratios.
  double probability(const Pythia8::LHAup& event);

  /// Whether to keep these resonance decays. Taus count as leptons by chance, as they will decay.
  bool keeps(const Pythia8::Event& process);

  /// Decays the taus of a finished event, which `mayDecay` has held back, until it passes.
  bool decay_taus();

  /// Whether the finished event has no prompt lepton beyond those that the steering asks for.
  bool has_none_to_spare() const;
  int prompt_charge() const;

 private:
  const LeptonChances& chances(int id);
  LeptonChances chances_from_decays(int id);

  Pythia8::Pythia& pythia_;
  Steering steering_;
  std::map<int, LeptonChances> known_;
};

constexpr bool is_light_lepton(int id) { return id == 11 || id == -11 || id == 13 || id == -13; }
inline constexpr int kElectron = 11, kTau = 15;

}  // namespace fourtop
