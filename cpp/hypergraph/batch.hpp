// The hypergraphs of many events, in flat arrays that the caller owns.
#pragma once

#include "event/selection.hpp"
#include "hypergraph/hypergraph.hpp"

namespace fourtop::hypergraph {

/// Where each event's rows start. Every array has one entry more than there are events.
struct Offsets {
  std::int64_t *nodes, *edges, *members;
};

/// Members are node numbers within their event.
struct Rows {
  float *node_features, *edge_features;
  std::int32_t *edge_sizes, *members;
};

/// Fills `offsets`. Throws DataError for an event with no jet or more than kMaxNodes nodes.
void count(const EventTable& events, const Selection& selection, Radii radii, Offsets offsets,
           int threads);

/// Fills `rows`, whose sizes are the last entries of the offsets that count() gave.
void fill(const EventTable& events, const Selection& selection, Radii radii, Offsets offsets,
          Rows rows, int threads);

}  // namespace fourtop::hypergraph
