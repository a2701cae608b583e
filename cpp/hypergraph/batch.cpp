#include "hypergraph/batch.hpp"

#include <numeric>

#include "event/errors.hpp"

namespace fourtop::hypergraph {
namespace {

template <class Visit>
void for_each_graph(const EventTable& events, const Selection& selection, Radii radii, int threads,
                    Visit visit) {
  bool too_large = false, jetless = false;
#pragma omp parallel num_threads(threads) reduction(|| : too_large, jetless)
  {
    Objects objects;
    Hypergraph graph(radii);
#pragma omp for schedule(dynamic, 256)
    for (std::int64_t i = 0; i < events.size(); ++i) {
      selection.select_objects(events[i], objects);
      too_large = too_large || objects.n_jets() + objects.n_leptons() >= kMaxNodes;
      jetless = jetless || objects.n_jets() == 0;
      if (too_large || jetless) continue;
      graph.connect(objects);
      visit(i, graph);
    }
  }
  if (too_large) {
    throw DataError("an event has more than " + std::to_string(kMaxNodes - 1) +
                    " selected jets and leptons, the limit for a hypergraph");
  }
  if (jetless) throw DataError("an event has no selected jet, so no H_T to scale its features by");
}

}  // namespace

void count(const EventTable& events, const Selection& selection, Radii radii, Offsets offsets,
           int threads) {
  for_each_graph(events, selection, radii, threads, [&](std::int64_t i, const Hypergraph& graph) {
    offsets.nodes[i + 1] = graph.n_nodes();
    offsets.edges[i + 1] = graph.n_edges();
    offsets.members[i + 1] = graph.n_members();
  });
  for (std::int64_t* starts : {offsets.nodes, offsets.edges, offsets.members}) {
    starts[0] = 0;
    std::partial_sum(starts, starts + events.size() + 1, starts);
  }
}

void fill(const EventTable& events, const Selection& selection, Radii radii, Offsets offsets,
          Rows rows, int threads) {
  for_each_graph(events, selection, radii, threads, [&](std::int64_t i, Hypergraph& graph) {
    graph.write(rows.node_features + offsets.nodes[i] * kNodeFeatures,
                rows.edge_features + offsets.edges[i] * kEdgeFeatures,
                rows.edge_sizes + offsets.edges[i], rows.members + offsets.members[i]);
  });
}

}  // namespace fourtop::hypergraph
