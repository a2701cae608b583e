// Reconstructed objects as a file holds them. Momenta and masses are in GeV throughout.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fourtop {

struct Jet {
  float pt, eta, phi, mass;
  std::uint32_t btag;  // one bit for each working point
};

inline constexpr std::int32_t kElectron = 11;
inline constexpr std::int32_t kMuon = 13;

struct Lepton {
  float pt, eta, phi, isolation;
  std::int32_t charge;
  std::int32_t flavour;  // kElectron or kMuon
};

struct Met {
  float pt, phi;
};

/// One event before any cut. It owns nothing.
struct Event {
  std::span<const Jet> jets;
  std::span<const Lepton> leptons;
  Met met;
};

/// Many events in flat arrays: event i has the jets from jet_offsets[i] to jet_offsets[i + 1].
struct EventTable {
  std::span<const Jet> jets;
  std::span<const std::int64_t> jet_offsets;
  std::span<const Lepton> leptons;
  std::span<const std::int64_t> lepton_offsets;
  std::span<const Met> met;

  std::int64_t size() const { return static_cast<std::int64_t>(met.size()); }

  Event operator[](std::int64_t i) const {
    return {jets.subspan(jet_offsets[i], jet_offsets[i + 1] - jet_offsets[i]),
            leptons.subspan(lepton_offsets[i], lepton_offsets[i + 1] - lepton_offsets[i]), met[i]};
  }
};

/// The objects of an event that pass a selection's object cuts.
struct Objects {
  std::vector<Jet> b_jets;
  std::vector<Jet> light_jets;
  std::vector<Lepton> leptons;
  std::vector<Lepton> loose_leptons;  // These can veto, and are nothing else.
  Met met{};
  double ht = 0;          // scalar pT sum of the jets alone
  int n_soft_b_jets = 0;  // These are below the jets' threshold, and not in `n_jets` or `ht`.

  int n_all_jets() const { return static_cast<int>(b_jets.size() + light_jets.size()); }
  int n_jets() const { return n_all_jets() - n_soft_b_jets; }
  int n_b_jets() const { return static_cast<int>(b_jets.size()); }
  int n_leptons() const { return static_cast<int>(leptons.size()); }

  /// The b jets, then the light jets, then the leptons.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Jet& jet : b_jets) visit(jet);
    for (const Jet& jet : light_jets) visit(jet);
    for (const Lepton& lepton : leptons) visit(lepton);
  }

  /// Keeps the vectors' capacity, so that an event loop allocates nothing.
  void reset(Met event_met) {
    b_jets.clear();
    light_jets.clear();
    leptons.clear();
    loose_leptons.clear();
    met = event_met;
    ht = n_soft_b_jets = 0;
  }

  void add(const Jet& jet, bool tagged) {
    (tagged ? b_jets : light_jets).push_back(jet);
    ht += jet.pt;
  }

  void add_soft_b_jet(const Jet& jet) {
    b_jets.push_back(jet);
    ++n_soft_b_jets;
  }
};

}  // namespace fourtop
