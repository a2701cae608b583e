// The hypergraphs of many events, in flat arrays that the caller owns.
#pragma once

#include "event/selection.hpp"
#include "hypergraph/scheme.hpp"

namespace fourtop::hypergraph {

/// Where each event's rows start. Every array has one entry more than there are events.
struct Offsets {
  std::int64_t *nodes, *edges, *members;
};

/// Works in two steps, since the arrays' sizes are known only once the edges are.
class Batch {
 public:
  /// Fills `offsets`. Throws DataError for an event with no jet or more than kMaxObjects objects.
  Batch(EventTable events, const Selection& selection, Scheme scheme, Offsets offsets, int threads);

  /// The sizes of `rows` are the last entries of the offsets.
  void fill(Rows rows) const;

 private:
  EventTable events_;
  const Selection& selection_;
  Scheme scheme_;
  Offsets offsets_;
  int threads_;
  std::vector<std::vector<Edge>> chunks_;
};

}  // namespace fourtop::hypergraph
