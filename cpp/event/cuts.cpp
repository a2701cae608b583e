#include "event/cuts.hpp"

#include <cmath>
#include <limits>
#include <stdexcept>

#include "event/regions.hpp"

namespace fourtop {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kEtaMax = 12;  // the features' fast sinh is good to here

/// Inclusive bounds.
struct LeptonCuts {
  double pt, eta, electron_isolation, muon_isolation;

  bool pass(const Lepton& lepton) const {
    const double isolation = lepton.flavour == kElectron ? electron_isolation : muon_isolation;
    return lepton.pt >= pt && std::abs(lepton.eta) <= eta && lepton.isolation <= isolation;
  }
};

/// Inclusive bounds.
struct ObjectCuts {
  double jet_pt, jet_eta, b_jet_pt, b_jet_eta;
  LeptonCuts tight, loose;
  int btag_bit;

  explicit ObjectCuts(const Cuts& cuts)
      : jet_pt(cuts.jet_pt_min),
        jet_eta(cuts.jet_eta_max),
        b_jet_pt(cuts.b_jet_pt_min.value_or(jet_pt)),
        b_jet_eta(cuts.b_jet_eta_max.value_or(kInfinity)),
        tight{cuts.lepton_pt_min, cuts.lepton_eta_max,
              cuts.electron_isolation_max.value_or(kInfinity),
              cuts.muon_isolation_max.value_or(kInfinity)},
        loose{cuts.loose_lepton_pt_min.value_or(tight.pt),
              cuts.loose_lepton_eta_max.value_or(tight.eta),
              cuts.loose_electron_isolation_max.value_or(tight.electron_isolation),
              cuts.loose_muon_isolation_max.value_or(tight.muon_isolation)},
        btag_bit(cuts.btag_bit) {
    if (!cuts.exclusive_object_cuts) return;
    for (double* low : {&jet_pt, &b_jet_pt, &tight.pt, &loose.pt}) {
      *low = std::nextafter(*low, kInfinity);
    }
    for (double* high : {&jet_eta, &b_jet_eta, &tight.eta, &loose.eta}) {
      *high = std::nextafter(*high, 0);
    }
  }

  void operator()(const Event& event, Objects& objects) const {
    objects.reset(event.met);
    for (const Jet& jet : event.jets) {
      if (!(std::abs(jet.eta) <= jet_eta)) continue;
      const bool is_b =
          (jet.btag >> btag_bit & 1) && jet.pt >= b_jet_pt && std::abs(jet.eta) <= b_jet_eta;
      if (jet.pt >= jet_pt) {
        objects.add(jet, is_b);
      } else if (is_b) {
        objects.add_soft_b_jet(jet);
      }
    }
    for (const Lepton& lepton : event.leptons) {
      if (tight.pass(lepton)) {
        objects.leptons.push_back(lepton);
      } else if (loose.pass(lepton)) {
        objects.loose_leptons.push_back(lepton);
      }
    }
  }
};

void require(bool holds, const char* fault) {
  if (!holds) throw std::invalid_argument(fault);
}

Cut outside(Selection earlier) {
  return {"in no earlier region", [earlier](const Objects& o) { return earlier.region_of(o) < 0; }};
}

void loosen(Bounds& bounds, double jet_share, bool can_lose_light_jets) {
  for (const char* key : {"ht_min", "ht_above"}) {
    if (bounds.contains(key)) bounds[key] *= jet_share;
  }
  for (const char* key :
       {"jets_max", "b_jets_max", "light_jets_max", "ht_max", "met_min", "met_max"}) {
    bounds.erase(key);
  }
  if (can_lose_light_jets) bounds.erase("light_jets_min");
}

}  // namespace

std::vector<RegionCuts> Cuts::all_regions() const {
  std::vector<RegionCuts> all = preset_regions(*this);
  all.insert(all.end(), regions.begin(), regions.end());
  std::erase_if(all, [&](const RegionCuts& region) {
    return !only.empty() && !std::ranges::count(only, region.name);
  });
  return all;
}

Selection make_selection(const Cuts& cuts) {
  require(cuts.btag_bit >= 0 && cuts.btag_bit < 32, "Jet.BTag has bits 0 to 31");
  require(std::max(cuts.jet_eta_max, cuts.lepton_eta_max) <= kEtaMax,
          "an eta cut can be 12 at most");
  const std::vector<RegionCuts> regions = cuts.all_regions();
  std::vector<Region> alone;
  Selection selection{ObjectCuts(cuts), {}};
  for (const RegionCuts& region : regions) {
    Selection rivals;
    for (std::size_t i = 0; i < alone.size(); ++i) {
      if (can_overlap(regions[i].bounds, region.bounds)) rivals.regions.push_back(alone[i]);
    }
    selection.regions.push_back(alone.emplace_back(make_region(region, cuts)));
    if (!rivals.regions.empty()) selection.regions.back().cuts.push_back(outside(rivals));
  }
  return selection;
}

Cuts loosened(Cuts cuts, double jet_share) {
  cuts.regions = cuts.all_regions();
  cuts.name = "none";
  // A lower threshold for b jets turns light jets into b jets.
  const bool can_lose_light_jets = cuts.b_jet_pt_min > cuts.jet_pt_min;
  cuts.jet_pt_min *= jet_share;
  if (cuts.b_jet_pt_min) *cuts.b_jet_pt_min *= jet_share;
  cuts.met_min = cuts.met_delta_phi_min = 0;
  cuts.cut.clear();
  for (RegionCuts& region : cuts.regions) {
    region.cut.clear();
    loosen(region.bounds, jet_share, can_lose_light_jets);
    for (Bounds& bounds : region.any_of) loosen(bounds, jet_share, can_lose_light_jets);
  }
  return cuts;
}

}  // namespace fourtop
