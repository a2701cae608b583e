#include "event/summary.hpp"

#include <utility>

#include "event/quantities.hpp"

namespace fourtop {
namespace {

struct Direction {
  float pt = 0, eta = 0, phi = 0;
};

struct LeadingTwo {
  Direction first, second;

  template <class Object>
  void add(const std::vector<Object>& objects) {
    for (const Object& object : objects) {
      if (object.pt > second.pt) second = {object.pt, object.eta, object.phi};
      if (second.pt > first.pt) std::swap(first, second);
    }
  }
};

float distance(Direction a, Direction b) {
  if (a.pt == 0 || b.pt == 0) return 0;
  return static_cast<float>(delta_r(a.eta, principal_angle(a.phi), b.eta, principal_angle(b.phi)));
}

Summary summary_of(const Objects& objects, const Selection& selection) {
  const int region = selection.region_of(objects);
  LeadingTwo jets, leptons;
  jets.add(objects.b_jets);
  jets.add(objects.light_jets);
  leptons.add(objects.leptons);
  double lepton_pt = 0;
  for (const Lepton& lepton : objects.leptons) lepton_pt += lepton.pt;
  const double total = objects.ht + lepton_pt;
  return {region,
          selection.signal_index(region),
          objects.n_jets(),
          objects.n_b_jets(),
          objects.n_leptons(),
          total_charge(objects),
          objects.ht,
          total_mass(objects),
          jets.first.pt,
          jets.second.pt,
          leptons.first.pt,
          leptons.second.pt,
          static_cast<float>(total),
          static_cast<float>(total > 0 ? lepton_pt / total : 0),
          objects.met.pt,
          distance(jets.first, jets.second),
          distance(leptons.first, leptons.second),
          distance(jets.first, leptons.first)};
}

}  // namespace

void summarise(const EventTable& events, const Selection& selection, Summary* out) {
  Objects objects;
  for (std::int64_t i = 0; i < events.size(); ++i) {
    selection.select_objects(events[i], objects);
    out[i] = summary_of(objects, selection);
  }
}

}  // namespace fourtop
