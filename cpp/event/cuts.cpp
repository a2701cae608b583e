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
struct ObjectCuts {
  double jet_pt, jet_eta, b_jet_eta, lepton_pt, lepton_eta, electron_isolation, muon_isolation;
  int btag_bit;

  explicit ObjectCuts(const Cuts& cuts)
      : jet_pt(cuts.jet_pt_min),
        jet_eta(cuts.jet_eta_max),
        b_jet_eta(cuts.b_jet_eta_max.value_or(kInfinity)),
        lepton_pt(cuts.lepton_pt_min),
        lepton_eta(cuts.lepton_eta_max),
        electron_isolation(cuts.electron_isolation_max.value_or(kInfinity)),
        muon_isolation(cuts.muon_isolation_max.value_or(kInfinity)),
        btag_bit(cuts.btag_bit) {
    if (cuts.name != "bsm") return;
    // That paper's cuts leave out their own value.
    for (double* low : {&jet_pt, &lepton_pt}) *low = std::nextafter(*low, kInfinity);
    for (double* high : {&jet_eta, &b_jet_eta, &lepton_eta}) *high = std::nextafter(*high, 0);
  }

  void operator()(const Event& event, Objects& objects) const {
    objects.reset(event.met);
    for (const Jet& jet : event.jets) {
      if (jet.pt >= jet_pt && std::abs(jet.eta) <= jet_eta) {
        objects.add(jet, (jet.btag >> btag_bit & 1) && std::abs(jet.eta) <= b_jet_eta);
      }
    }
    for (const Lepton& lepton : event.leptons) {
      const double isolation = lepton.flavour == kElectron ? electron_isolation : muon_isolation;
      if (lepton.pt >= lepton_pt && std::abs(lepton.eta) <= lepton_eta &&
          lepton.isolation <= isolation) {
        objects.leptons.push_back(lepton);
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

}  // namespace

Cuts Cuts::preset(const std::string& name) {
  require(name == "cms" || name == "bsm", "a selection is named cms or bsm");
  Cuts cuts;
  if (name == "cms") return cuts;
  cuts.name = name;
  cuts.jet_pt_min = 20;
  cuts.jet_eta_max = 4.5;
  cuts.b_jet_eta_max = 2.5;
  cuts.electron_isolation_max = cuts.muon_isolation_max = std::nullopt;
  cuts.met_min = 20;
  cuts.met_delta_phi_min = 0.2;
  return cuts;
}

Selection make_selection(const Cuts& cuts) {
  require(cuts.name == "cms" || cuts.name == "bsm", "a selection is named cms or bsm");
  require(cuts.btag_bit >= 0 && cuts.btag_bit < 32, "Jet.BTag has bits 0 to 31");
  require(std::max(cuts.jet_eta_max, cuts.lepton_eta_max) <= kEtaMax,
          "an eta cut can be 12 at most");
  const auto is_kept = [&](const std::string& name) {
    return cuts.only.empty() || std::ranges::count(cuts.only, name);
  };
  Selection selection{ObjectCuts(cuts), {}};
  for (const Region& region : cuts.name == "cms" ? cms_regions(cuts) : bsm_regions(cuts)) {
    if (is_kept(region.name)) selection.regions.push_back(region);
  }
  for (const auto& [name, bounds] : cuts.regions) {
    if (!is_kept(name)) continue;
    Selection earlier = selection;
    // Without their own such cuts, which would nest ever deeper and change nothing.
    for (Region& region : earlier.regions) {
      std::erase_if(region.cuts, [](const Cut& cut) { return cut.name == outside({}).name; });
    }
    selection.regions.push_back(own_region(name, bounds, cuts));
    if (!earlier.regions.empty()) selection.regions.back().cuts.push_back(outside(earlier));
  }
  return selection;
}

Cuts loosened(Cuts cuts) {
  cuts.jet_pt_min *= kStoredJetShare;
  cuts.sr2l_ht_min *= kStoredJetShare;
  cuts.sr3l_ht_min *= kStoredJetShare;
  cuts.met_min = cuts.met_delta_phi_min = 0;
  for (auto& [name, bounds] : cuts.regions) {
    bounds["ht_min"] *= kStoredJetShare;
    for (const char* key :
         {"jets_max", "b_jets_max", "light_jets_max", "ht_max", "met_min", "met_max"}) {
      bounds.erase(key);
    }
  }
  return cuts;
}

}  // namespace fourtop
