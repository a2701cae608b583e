#pragma once

#include "event/selection.hpp"

namespace fourtop {

/// What the fit needs to know of an event, besides its score and weights.
struct Summary {
  std::int32_t region;  // -1 for none
  std::int32_t n_jets;
  std::int32_t n_b_jets;
  double ht;
};

inline void summarise(const EventTable& events, const Selection& selection, Summary* out) {
  Objects objects;
  for (std::int64_t i = 0; i < events.size(); ++i) {
    selection.select_objects(events[i], objects);
    out[i] = {selection.region_of(objects), objects.n_jets(), objects.n_b_jets(), objects.ht};
  }
}

}  // namespace fourtop
