#pragma once

#include <fstream>
#include <iomanip>

namespace fourtop {

/// What normalises a chunk. `Chunk` in fourtop/simulation/chunk.py explains each.
struct ChunkCounts {
  long hard_events = 0, stored_events = 0;
  double hard_signs = 0, showered_signs = 0, stored_signs = 0, sum_of_weights = 0;
  double cross_section = 0;

  void write() const {
    std::ofstream("counts.txt") << std::setprecision(17) << "hard_events " << hard_events
                                << "\nhard_signs " << hard_signs << "\nshowered_signs "
                                << showered_signs << "\nstored_events " << stored_events
                                << "\nstored_signs " << stored_signs << "\nsum_of_weights "
                                << sum_of_weights << "\ncross_section " << cross_section << "\n";
  }

  void report_progress() const {
    constexpr int kInterval = 50;
    if (hard_events % kInterval == 0) std::ofstream("progress") << hard_events;
  }
};

}  // namespace fourtop
