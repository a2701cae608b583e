// The RDataFrame graph: the cut flow and the events file.
#pragma once

#include <optional>

#include "event/variation.hpp"
#include "selection/cutflow.hpp"
#include "selection/events_writer.hpp"

namespace fourtop {

/// Which events to keep, and where.
struct Store {
  Selection selection;
  std::vector<Variation> variations;  // An event that passes after one of them is kept too.
  EventsWriter& writer;
};

/// Runs one event loop over the slices. The result does not depend on `threads`.
std::vector<CutFlowRow> select(const std::vector<Slice>& slices, const Input& input,
                               const Selection& selection, const std::optional<Store>& store,
                               unsigned threads, Job& job);

}  // namespace fourtop
