#include "hypergraph/batch.hpp"

#include <numeric>

#include "event/errors.hpp"

namespace fourtop::hypergraph {
namespace {

constexpr std::int64_t kChunk = 256;  // events that a thread takes at a time

}  // namespace

Batch::Batch(EventTable events, const Selection& selection, Scheme scheme, Offsets offsets,
             int threads)
    : events_(events),
      selection_(selection),
      scheme_(scheme),
      offsets_(offsets),
      threads_(threads),
      chunks_((events.size() + kChunk - 1) / kChunk) {
  bool too_large = false, jetless = false;
#pragma omp parallel num_threads(threads) reduction(|| : too_large, jetless)
  {
    Objects objects;
    EdgeFinder finder(scheme.rules);
    std::vector<Edge> found;
#pragma omp for schedule(dynamic)
    for (std::int64_t chunk = 0; chunk < std::ssize(chunks_); ++chunk) {
      found.clear();
      for (auto i = chunk * kChunk; i < std::min((chunk + 1) * kChunk, events.size()); ++i) {
        selection.select_objects(events[i], objects);
        too_large = too_large || objects.n_all_jets() + objects.n_leptons() > kMaxObjects;
        jetless = jetless || objects.n_jets() == 0;
        if (too_large || jetless) break;
        const auto edges = finder.find(objects);
        found.insert(found.end(), edges.begin(), edges.end());
        offsets.nodes[i + 1] = objects.n_all_jets() + objects.n_leptons() + 1;
        offsets.edges[i + 1] = std::ssize(edges);
        offsets.members[i + 1] =
            std::transform_reduce(edges.begin(), edges.end(), 0, std::plus{},
                                  [](const Edge& edge) { return edge.size(); });
      }
      chunks_[chunk] = found;
    }
  }
  if (too_large) throw DataError(too_many_objects());
  if (jetless) throw DataError("an event has no selected jet, so no H_T to scale its features by");
  for (std::int64_t* starts : {offsets.nodes, offsets.edges, offsets.members}) {
    starts[0] = 0;
    std::partial_sum(starts, starts + events.size() + 1, starts);
  }
}

void Batch::fill(Rows rows) const {
#pragma omp parallel num_threads(threads_)
  {
    Objects objects;
    // Long runs, so that two threads seldom wait for the same fresh page of the arrays.
#pragma omp for schedule(guided, kChunk)
    for (std::int64_t i = 0; i < events_.size(); ++i) {
      const std::int64_t first = offsets_.edges[i], before = offsets_.edges[i - i % kChunk];
      selection_.select_objects(events_[i], objects);
      scheme_.write(
          objects,
          std::span(chunks_[i / kChunk]).subspan(first - before, offsets_.edges[i + 1] - first),
          {rows.node_features + offsets_.nodes[i] * scheme_.node_features,
           rows.edge_features + first * scheme_.edge_features, rows.edge_sizes + first,
           rows.members + offsets_.members[i]});
    }
  }
}

}  // namespace fourtop::hypergraph
