#include "event/regions.hpp"

#include <sstream>
#include <stdexcept>

#include "event/expression.hpp"
#include "event/quantities.hpp"

namespace fourtop {
namespace {

using CutList = std::vector<Cut>;

template <class... Parts>
std::string label(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

struct Quantity {
  std::string key, symbol, unit;
  double (*of)(const Objects&, double z_mass);
};

/// In the order of the cut flow, which has the cuts of all regions after the first two.
const Quantity kQuantities[] = {
    {"leptons", "Nl", "", [](const Objects& o, double) -> double { return o.n_leptons(); }},
    {"charge", "|Q|", "",
     [](const Objects& o, double) -> double { return std::abs(total_charge(o)); }},
    {"loose_leptons", "Nloose", "",
     [](const Objects& o, double) -> double { return o.loose_leptons.size(); }},
    {"jets", "Nj", "", [](const Objects& o, double) -> double { return o.n_jets(); }},
    {"b_jets", "Nb", "", [](const Objects& o, double) -> double { return o.n_b_jets(); }},
    {"light_jets", "Nlight", "",
     [](const Objects& o, double) -> double { return o.light_jets.size(); }},
    {"ht", "HT", " GeV", [](const Objects& o, double) { return o.ht; }},
    {"met", "MET", " GeV", [](const Objects& o, double) -> double { return o.met.pt; }},
    {"z_distance", "|m(ll) - mZ|", " GeV",
     [](const Objects& o, double z_mass) { return z_distance(o.leptons, z_mass); }},
    {"loose_z_distance", "|m(ll) - mZ| with loose leptons", " GeV",
     [](const Objects& o, double z_mass) {
       std::vector<Lepton> all = o.leptons;
       all.insert(all.end(), o.loose_leptons.begin(), o.loose_leptons.end());
       return z_distance(all, z_mass);
     }}};
constexpr std::size_t kLeptonQuantities = 2;

std::optional<double> take(Bounds& bounds, const std::string& key) {
  const auto found = bounds.extract(key);
  return found ? std::optional(found.mapped()) : std::nullopt;
}

/// Removes the bounds on these quantities, and gives their cuts.
CutList take_cuts(Bounds& bounds, std::span<const Quantity> quantities, double z_mass) {
  CutList cuts;
  for (const Quantity& quantity : quantities) {
    const auto add = [&](const char* relation, double bound, auto holds) {
      cuts.push_back(
          {label(quantity.symbol, relation, bound, quantity.unit),
           [=, of = quantity.of](const Objects& o) { return holds(of(o, z_mass), bound); }});
    };
    const double low = take(bounds, quantity.key + "_min").value_or(0);
    const auto high = take(bounds, quantity.key + "_max");
    if (high == low) {
      add(" = ", low, std::equal_to{});
    } else {
      if (low > 0) add(" >= ", low, std::greater_equal{});
      if (high) add(" <= ", *high, std::less_equal{});
    }
    if (const auto above = take(bounds, quantity.key + "_above"))
      add(" > ", *above, std::greater{});
  }
  return cuts;
}

CutList cuts_of(Bounds bounds, double z_mass) {
  CutList cuts = take_cuts(bounds, kQuantities, z_mass);
  if (!bounds.empty()) throw std::invalid_argument("a region has no cut " + bounds.begin()->first);
  return cuts;
}

Cut any_of(const std::vector<Bounds>& alternatives, double z_mass) {
  std::vector<Region> each;
  std::string name;
  for (const Bounds& bounds : alternatives) {
    each.push_back({"", cuts_of(bounds, z_mass)});
    std::string own;
    for (const Cut& cut : each.back().cuts) own += (own.empty() ? "" : " and ") + cut.name;
    name += (name.empty() ? "" : " or ") + (own.empty() ? "any" : own);
  }
  return {name, [all = Selection{{}, each}](const Objects& o) { return all.region_of(o) >= 0; }};
}

/// A rank that the event lacks passes: the regions count the leptons.
bool are_hard_enough(const Objects& objects, const std::vector<double>& by_rank) {
  for (int rank = 0; rank < std::min<int>(objects.n_leptons(), by_rank.size()); ++rank) {
    const auto is_hard = [&](const Lepton& lepton) { return lepton.pt >= by_rank[rank]; };
    if (std::ranges::count_if(objects.leptons, is_hard) <= rank) return false;
  }
  return true;
}

bool jets_avoid_met(const Objects& objects, double least) {
  const auto apart = [&](const Jet& jet) {
    return delta_phi(principal_angle(jet.phi), principal_angle(objects.met.phi)) > least;
  };
  return std::ranges::all_of(objects.b_jets, apart) &&
         std::ranges::all_of(objects.light_jets, apart);
}

CutList cuts_of_all_regions(const Cuts& cuts) {
  Bounds bounds{{"met_min", cuts.met_min}};
  if (cuts.loose_leptons_max) bounds["loose_leptons_max"] = *cuts.loose_leptons_max;
  CutList all;
  if (const auto& by_rank = cuts.lepton_pt_by_rank; !by_rank.empty()) {
    all.push_back(
        {"lepton pT by rank", [by_rank](const Objects& o) { return are_hard_enough(o, by_rank); }});
  }
  if (const double least = cuts.pair_mass_min) {
    all.push_back({label("m(ll) >= ", least, " GeV"), [least](const Objects& o) {
                     return least_of_pairs(o.leptons, [](double m, bool) { return m; }) >= least;
                   }});
  }
  std::ranges::copy(cuts_of(bounds, cuts.z_mass), std::back_inserter(all));
  if (const double least = cuts.met_delta_phi_min) {
    all.push_back({label("dphi(jet, MET) > ", least),
                   [least](const Objects& o) { return jets_avoid_met(o, least); }});
  }
  return all;
}

}  // namespace

Region make_region(const RegionCuts& region, const Cuts& cuts) {
  Bounds bounds = region.bounds;
  // Every event needs a jet, since the paper's features are divided by H_T.
  const bool has_a_jet =
      bounds["light_jets_min"] > 0 || (bounds["b_jets_min"] > 0 && !cuts.b_jet_pt_min);
  if (bounds["jets_min"] <= 1) bounds["jets_min"] = has_a_jet ? 0 : 1;

  CutList all = take_cuts(bounds, std::span(kQuantities).first(kLeptonQuantities), cuts.z_mass);
  std::ranges::copy(cuts_of_all_regions(cuts), std::back_inserter(all));
  std::ranges::copy(cuts_of(bounds, cuts.z_mass), std::back_inserter(all));
  if (!region.any_of.empty()) all.push_back(any_of(region.any_of, cuts.z_mass));
  // Expressions come last, so that they may count on the objects that the bounds ask for.
  for (const std::string& text : {cuts.cut, region.cut}) {
    if (!text.empty()) all.push_back({text, parse_cut(text)});
  }
  return {region.name, all, region.is_control};
}

bool can_overlap(const Bounds& first, const Bounds& second) {
  const auto lies_below = [](const Bounds& lower, const Bounds& upper, const std::string& key) {
    const auto high = lower.find(key + "_max"), low = upper.find(key + "_min");
    return high != lower.end() && low != upper.end() && high->second < low->second;
  };
  return std::ranges::none_of(kQuantities, [&](const Quantity& quantity) {
    return lies_below(first, second, quantity.key) || lies_below(second, first, quantity.key);
  });
}

}  // namespace fourtop
