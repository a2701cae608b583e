// The names by which RDataFrame and cut expressions know an event's selected objects.
#pragma once

#include <functional>
#include <type_traits>

#include "event/quantities.hpp"

namespace fourtop {

/// The hardest first. A jet's `btag` becomes 1 for a b jet, and 0 for a light one.
template <class Object>
std::vector<Object> ranked(const Objects& objects) {
  std::vector<Object> list;
  if constexpr (std::is_same_v<Object, Jet>) {
    list = objects.b_jets;
    list.insert(list.end(), objects.light_jets.begin(), objects.light_jets.end());
    for (std::size_t i = 0; i < list.size(); ++i) list[i].btag = i < objects.b_jets.size();
  } else {
    list = objects.leptons;
  }
  std::ranges::stable_sort(list, std::greater{}, &Object::pt);
  return list;
}

/// Calls `number(name, function of the objects)` for each column with one value, and
/// `list(name, pointer to a member of Jet or Lepton)` for each with a value for every object.
template <class Number, class List>
void for_each_column(Number number, List list) {
  number("n_jets", [](const Objects& o) { return o.n_jets(); });
  number("n_b_jets", [](const Objects& o) { return o.n_b_jets(); });
  number("n_leptons", [](const Objects& o) { return o.n_leptons(); });
  number("n_loose_leptons", [](const Objects& o) -> int { return o.loose_leptons.size(); });
  number("ht", [](const Objects& o) { return o.ht; });
  number("total_mass", [](const Objects& o) { return total_mass(o); });
  number("met_pt", [](const Objects& o) -> double { return o.met.pt; });
  number("met_phi", [](const Objects& o) -> double { return o.met.phi; });
  list("jet_pt", &Jet::pt);
  list("jet_eta", &Jet::eta);
  list("jet_phi", &Jet::phi);
  list("jet_mass", &Jet::mass);
  list("jet_is_b", &Jet::btag);
  list("lepton_pt", &Lepton::pt);
  list("lepton_eta", &Lepton::eta);
  list("lepton_phi", &Lepton::phi);
  list("lepton_charge", &Lepton::charge);
  list("lepton_flavour", &Lepton::flavour);
}

}  // namespace fourtop
