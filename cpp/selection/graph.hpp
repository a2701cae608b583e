// The RDataFrame graph: objects, named filters, the cut flow and the events file.
#pragma once

#include <optional>

#include "event/selection.hpp"
#include "selection/events_writer.hpp"

namespace fourtop {

struct CutFlowRow {
  std::string region;  // empty in the first row, which counts every entry
  std::string cut;
  std::int64_t events;
  double sum_of_weights;
};

/// Which events to keep, and where.
struct Store {
  Selection selection;
  EventsWriter& writer;
};

/// Runs one event loop over `paths`. The result does not depend on `threads`.
std::vector<CutFlowRow> select(const std::vector<std::string>& paths, const Selection& selection,
                               const std::optional<Store>& store, unsigned threads, Job& job);

}  // namespace fourtop
