#include "selection/cutflow.hpp"

namespace fourtop {

void CutFlow::Tally::count(float weight) {
  ++events;
  weights.add(weight);
}

void CutFlow::Tally::add(const Tally& other) {
  events += other.events;
  weights.add(other.weights);
}

CutFlow::CutFlow(const Selection& selection) : selection_(&selection), tallies_(1) {
  for (const Region& region : selection.regions)
    tallies_.resize(tallies_.size() + region.cuts.size());
}

void CutFlow::count(const Event& event, float weight) {
  selection_->select_objects(event, objects_);
  tallies_[0].count(weight);
  std::size_t before = 0;
  for (const Region& region : selection_->regions) {
    if (const std::size_t passed = region.cuts_passed(objects_))
      tallies_[before + passed].count(weight);
    before += region.cuts.size();
  }
}

void CutFlow::add(const CutFlow& other) {
  for (std::size_t i = 0; i < tallies_.size(); ++i) tallies_[i].add(other.tallies_[i]);
}

std::vector<CutFlowRow> CutFlow::rows() const {
  std::vector<CutFlowRow> rows = {{"", "all events", tallies_[0].events, tallies_[0].weights}};
  for (const Region& region : selection_->regions) {
    const std::size_t end = rows.size() + region.cuts.size();
    for (const Cut& cut : region.cuts) {
      Tally passing;
      for (std::size_t later = rows.size(); later < end; ++later) passing.add(tallies_[later]);
      rows.push_back({region.name, cut.name, passing.events, passing.weights});
    }
  }
  return rows;
}

}  // namespace fourtop
