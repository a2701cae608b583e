// How the three phases of a pass are cut up among threads. The cuts follow from the hypergraph
// alone, so no sum depends on the number of threads.
#pragma once

#include <algorithm>
#include <vector>

#include "conv/cpu/kernels.hpp"

namespace fourtop::conv::cpu {

class Schedule {
 public:
  static constexpr int kTile = 96;  // the most rows that a phase is given at once

  /// Each share has its own sums. A power of two divides evenly among the usual thread counts.
  static int count_shares(int n_nodes, int n_edges) {
    constexpr int kRowsPerShare = 512, kMaxShares = 64;
    int shares = 1;
    while (shares < kMaxShares && 2 * shares * kRowsPerShare <= std::max(n_nodes, n_edges))
      shares *= 2;
    return shares;
  }

  explicit Schedule(const Incidence& graph)
      : graph_(graph), shares_(count_shares(graph.n_nodes, graph.n_edges)) {
    find_islands();
  }

  int shares() const { return shares_; }

  /// Calls start(share), and then each phase with (rows, share): on nodes, edges, and nodes again.
  /// Before an island, it calls expect(nodes, edges, share) with the one that comes after it.
  template <class Start, class Expect, class First, class Second, class Third>
  void run(int threads, Start start, Expect expect, First first, Second second, Third third) const {
#pragma omp parallel num_threads(threads) if (shares_ > 1)
    if (islands_.empty()) {
      const auto spread = [&](int rows, auto phase) {
#pragma omp for schedule(static)
        for (int share = 0; share < shares_; ++share) for_tiles(part(rows, share), share, phase);
      };
#pragma omp for schedule(static)
      for (int share = 0; share < shares_; ++share) start(share);
      spread(graph_.n_nodes, first);
      spread(graph_.n_edges, second);
      spread(graph_.n_nodes, third);
    } else {
#pragma omp for schedule(static)
      for (int share = 0; share < shares_; ++share) {
        start(share);
        const Range own = part(static_cast<int>(islands_.size()), share);
        for (int i = own.begin; i < own.end; ++i) {
          if (i + 1 < std::ssize(islands_))
            expect(islands_[i + 1].nodes, islands_[i + 1].edges, share);
          for_tiles(islands_[i].nodes, share, first);
          for_tiles(islands_[i].edges, share, second);
          for_tiles(islands_[i].nodes, share, third);
        }
      }
    }
  }

 private:
  struct Island {
    Range nodes, edges;
  };

  /// A batch of events falls into runs of nodes and edges that touch nothing outside them. Such an
  /// island goes through all phases while it is in the cache, and no thread waits for another.
  void find_islands() {
    constexpr int kFewestNodes = 3 * kTile / 4;
    const Incidence& g = graph_;
    Island open{};
    for (int node = 0; node < g.n_nodes; ++node) {
      const int slots = g.node_starts[node + 1];
      if (slots > g.node_starts[node])
        open.edges.end = std::max(open.edges.end, g.node_edges[slots - 1] + 1);
      open.nodes.end = node + 1;
      const int size = open.nodes.end - open.nodes.begin;
      if (size > std::max(4 * kTile, g.n_nodes / shares_)) return islands_.clear();
      // It is closed once its nodes account for every slot of its edges.
      if (size >= kFewestNodes && g.edge_starts[open.edges.end] == slots) {
        islands_.push_back(open);
        open = {{open.nodes.end, open.nodes.end}, {open.edges.end, open.edges.end}};
      }
    }
    open.edges.end = g.n_edges;
    islands_.push_back(open);
  }

  Range part(std::int64_t count, int share) const {
    return {static_cast<int>(count * share / shares_),
            static_cast<int>(count * (share + 1) / shares_)};
  }

  template <class Phase>
  static void for_tiles(Range rows, int share, Phase phase) {
    for (int size; rows.begin < rows.end; rows.begin += size) {
      size = std::min(kTile, rows.end - rows.begin);
      phase(Range{rows.begin, rows.begin + size}, share);
    }
  }

  Incidence graph_;
  int shares_;
  std::vector<Island> islands_;  // empty if one is too large to share the work out
};

}  // namespace fourtop::conv::cpu
