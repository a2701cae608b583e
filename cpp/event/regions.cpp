#include "event/regions.hpp"

#include <sstream>
#include <stdexcept>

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

Cut leptons(int n) {
  return {label(n, " leptons"), [n](const Objects& o) { return o.n_leptons() == n; }};
}

Cut jets(int n) {
  return {label("Nj >= ", n), [n](const Objects& o) { return o.n_jets() >= n; }};
}

Cut b_jets(int n) {
  return {label("Nb >= ", n), [n](const Objects& o) { return o.n_b_jets() >= n; }};
}

Cut ht(double minimum) {
  return {label("HT > ", minimum, " GeV"), [minimum](const Objects& o) { return o.ht > minimum; }};
}

Cut either(const Cut& a, const Cut& b) {
  return {label(a.name, " or ", b.name),
          [a, b](const Objects& o) { return a.passes(o) || b.passes(o); }};
}

Cut same_sign() {
  return {"same sign", [](const Objects& o) { return total_charge(o) != 0; }};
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

/// With the cuts that hold in every region between its own.
Region region(std::string name, CutList first, const Cuts& cuts, const CutList& last) {
  if (const auto& by_rank = cuts.lepton_pt_by_rank; !by_rank.empty()) {
    first.push_back(
        {"lepton pT by rank", [by_rank](const Objects& o) { return are_hard_enough(o, by_rank); }});
  }
  if (const double least = cuts.pair_mass_min) {
    first.push_back({label("m(ll) >= ", least, " GeV"), [least](const Objects& o) {
                       return least_of_pairs(o, [](double mass, bool) { return mass; }) >= least;
                     }});
  }
  if (const double least = cuts.met_min) {
    first.push_back(
        {label("MET >= ", least, " GeV"), [least](const Objects& o) { return o.met.pt >= least; }});
  }
  if (const double least = cuts.met_delta_phi_min) {
    first.push_back({label("dphi(jet, MET) > ", least),
                     [least](const Objects& o) { return jets_avoid_met(o, least); }});
  }
  first.insert(first.end(), last.begin(), last.end());
  return {std::move(name), std::move(first)};
}

struct Quantity {
  std::string key, symbol;
  double (*of)(const Objects&, double z_mass);
};

const Quantity kQuantities[] = {
    {"leptons", "Nl", [](const Objects& o, double) -> double { return o.n_leptons(); }},
    {"charge", "|Q|", [](const Objects& o, double) -> double { return std::abs(total_charge(o)); }},
    {"jets", "Nj", [](const Objects& o, double) -> double { return o.n_jets(); }},
    {"b_jets", "Nb", [](const Objects& o, double) -> double { return o.n_b_jets(); }},
    {"light_jets", "Nlight",
     [](const Objects& o, double) -> double { return o.light_jets.size(); }},
    {"ht", "HT", [](const Objects& o, double) { return o.ht; }},
    {"met", "MET", [](const Objects& o, double) -> double { return o.met.pt; }},
    {"z_distance", "|m(ll) - mZ|", z_distance}};

}  // namespace

std::vector<Region> cms_regions(const Cuts& cuts) {
  const Cut neutral{"total charge 0", [](const Objects& o) { return total_charge(o) == 0; }};
  const Cut z_veto{"Z veto", [mass = cuts.z_mass, least = cuts.z_distance_min](const Objects& o) {
                     return z_distance(o, mass) >= least;
                   }};
  return {region("SR2l", {leptons(2), same_sign()}, cuts,
                 {jets(cuts.sr2l_jets_min), b_jets(cuts.sr2l_b_jets_min), ht(cuts.sr2l_ht_min),
                  either(jets(cuts.sr2l_either_jets_min), b_jets(cuts.sr2l_either_b_jets_min))}),
          region("SR3l", {leptons(3)}, cuts,
                 {jets(cuts.sr3l_jets_min), b_jets(cuts.sr3l_b_jets_min), ht(cuts.sr3l_ht_min),
                  z_veto}),
          region("SR4l", {leptons(4), neutral}, cuts,
                 {jets(cuts.sr4l_jets_min), b_jets(cuts.sr4l_b_jets_min), z_veto})};
}

std::vector<Region> bsm_regions(const Cuts& cuts) {
  const int least = cuts.bsm_light_jets_min;
  const Cut light_jets{least == 1 ? "a light jet" : label(least, " light jets"),
                       [least](const Objects& o) { return std::ssize(o.light_jets) >= least; }};
  const Cut three{"3 or more leptons", [](const Objects& o) { return o.n_leptons() >= 3; }};
  return {
      region("2SSDL", {leptons(2), same_sign()}, cuts, {b_jets(cuts.bsm_b_jets_min), light_jets}),
      region("3L", {three}, cuts, {b_jets(cuts.bsm_b_jets_min)})};
}

Region own_region(const std::string& name, const Bounds& bounds, const Cuts& cuts) {
  Bounds left = bounds;
  left["jets_min"] = std::max(left["jets_min"], 1.0);  // the paper's features are divided by H_T
  CutList own;
  for (const Quantity& quantity : kQuantities) {
    const auto value = [of = quantity.of, z = cuts.z_mass](const Objects& o) { return of(o, z); };
    if (const auto found = left.extract(quantity.key + "_min"); found && found.mapped() > 0) {
      own.push_back({label(quantity.symbol, " >= ", found.mapped()),
                     [value, low = found.mapped()](const Objects& o) { return value(o) >= low; }});
    }
    if (const auto found = left.extract(quantity.key + "_max")) {
      own.push_back({label(quantity.symbol, " <= ", found.mapped()),
                     [value, top = found.mapped()](const Objects& o) { return value(o) <= top; }});
    }
  }
  if (!left.empty()) throw std::invalid_argument("a region has no cut " + left.begin()->first);
  return region(name, own, cuts, {});
}

}  // namespace fourtop
