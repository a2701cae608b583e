// The lepton isolation of CMS's Run 2 same-sign searches (arXiv:1908.06463).
#pragma once

#include <Pythia8/Basics.h>

#include <algorithm>

namespace fourtop {

class ShrinkingIsolation {
 public:
  static constexpr double kJetRadius = 0.4;

  ShrinkingIsolation(const Pythia8::Vec4& lepton, bool is_electron)
      : lepton_(lepton),
        cone_(std::clamp(10 / lepton.pT(), 0.05, 0.2)),
        largest_ratio_(is_electron ? 0.12 : 0.16),
        least_share_(is_electron ? 0.80 : 0.76) {}

  /// Takes any other particle of the event.
  void add(const Pythia8::Vec4& particle) {
    const double distance = REtaPhi(lepton_, particle);
    if (distance < cone_) in_cone_ += particle.pT();
    if (distance < kJetRadius) rest_of_jet_ += particle;
  }

  double ratio() const { return in_cone_ / lepton_.pT(); }

  /// At most 1 for a tight lepton. That one is isolated, and also either carries most of its jet
  /// or moves across the rest of it.
  double excess() const {
    constexpr double kLeastAcross = 7.2;  // GeV
    const double rest = rest_of_jet_.pT() / lepton_.pT() * least_share_ / (1 - least_share_);
    if (rest == 0) return ratio() / largest_ratio_;
    const double across = cross3(lepton_, rest_of_jet_).pAbs() / rest_of_jet_.pAbs();
    return std::max(ratio() / largest_ratio_, std::min(rest, kLeastAcross / across));
  }

 private:
  Pythia8::Vec4 lepton_, rest_of_jet_;
  double cone_, largest_ratio_, least_share_, in_cone_ = 0;
};

}  // namespace fourtop
