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

  double largest_ratio() const { return largest_ratio_; }

  /// A tight lepton is isolated, and either carries most of its jet or moves across the rest of it.
  bool is_tight() const {
    constexpr double kLeastAcross = 7.2;  // GeV
    const double share = lepton_.pT() / (lepton_ + rest_of_jet_).pT();
    const bool moves_across =
        cross3(lepton_, rest_of_jet_).pAbs() > kLeastAcross * rest_of_jet_.pAbs();
    return ratio() < largest_ratio_ && (share > least_share_ || moves_across);
  }

 private:
  Pythia8::Vec4 lepton_, rest_of_jet_;
  double cone_, largest_ratio_, least_share_, in_cone_ = 0;
};

}  // namespace fourtop
