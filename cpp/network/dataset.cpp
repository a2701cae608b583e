#include "network/dataset.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <stdexcept>

namespace fourtop::network {
namespace {

constexpr std::int64_t kMaxRowsOfEvent = 1 << 24;

void require(bool holds, const char* fault) {
  if (!holds) throw std::invalid_argument(fault);
}

void check_offsets(const std::int64_t* offsets, std::int64_t n_events, std::int64_t total) {
  require(offsets[0] == 0 && offsets[n_events] == total &&
              std::is_sorted(offsets, offsets + n_events + 1),
          "the hypergraphs' offsets do not match their arrays");
  for (std::int64_t i = 0; i < n_events; ++i) {
    require(offsets[i + 1] - offsets[i] <= kMaxRowsOfEvent, "an event's hypergraph is too large");
  }
}

}  // namespace

void check(const Dataset& dataset, std::int64_t n_nodes, std::int64_t n_edges,
           std::int64_t n_members) {
  check_offsets(dataset.node_offsets, dataset.n_events, n_nodes);
  check_offsets(dataset.edge_offsets, dataset.n_events, n_edges);
  check_offsets(dataset.member_offsets, dataset.n_events, n_members);
  for (std::int64_t event = 0; event < dataset.n_events; ++event) {
    const int nodes = dataset.n_nodes(event);
    const std::span sizes(dataset.edge_sizes + dataset.edge_offsets[event], dataset.n_edges(event));
    const std::span members(dataset.members + dataset.member_offsets[event],
                            dataset.n_members(event));
    require(nodes > 0, "an event has no node");
    require(std::ranges::all_of(sizes, [](int size) { return size >= 0; }) &&
                std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}) == std::ssize(members),
            "an event's edge sizes do not add up to its members");
    require(std::ranges::all_of(members, [&](int node) { return node >= 0 && node < nodes; }),
            "an edge names a node that its event does not have");
  }
}

}  // namespace fourtop::network
