#pragma once

#include "event/selection.hpp"
#include "selection/exact_sum.hpp"

namespace fourtop {

struct CutFlowRow {
  std::string region;  // empty in the first row, which counts every entry
  std::string cut;
  std::int64_t events;
  ExactSum sum_of_weights;
};

/// Counts each event once for a region, at the last cut that it passes. A filter and a sum for each
/// cut would cost as much as reading the event.
class alignas(64) CutFlow {
 public:
  CutFlow() = default;
  explicit CutFlow(const Selection& selection);

  void count(const Event& event, float weight);
  void add(const CutFlow& other);
  std::vector<CutFlowRow> rows() const;

 private:
  struct Tally {
    std::int64_t events = 0;
    ExactSum weights;

    void count(float weight);
    void add(const Tally& other);
  };

  const Selection* selection_ = nullptr;
  Objects objects_;
  std::vector<Tally> tallies_;  // one for each row
};

}  // namespace fourtop
