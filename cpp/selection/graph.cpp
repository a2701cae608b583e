#include "selection/graph.hpp"

#include <TROOT.h>

#include <ROOT/RDataFrame.hxx>

#include "selection/exact_sum.hpp"

namespace fourtop {
namespace {

using ROOT::RDF::RNode;

/// Sets ROOT's threads for a scope, and gives the caller's setting back.
class Threads {
 public:
  explicit Threads(unsigned n)
      : before_(ROOT::IsImplicitMTEnabled() ? ROOT::GetThreadPoolSize() : 1) {
    use(n);
  }
  ~Threads() { use(before_); }

 private:
  static void use(unsigned n) {
    if (ROOT::IsImplicitMTEnabled()) ROOT::DisableImplicitMT();
    if (n > 1) ROOT::EnableImplicitMT(n);
  }
  unsigned before_;
};

struct Tally {
  std::int64_t events = 0;
  ExactSum weights;
};

ROOT::RDF::RResultPtr<Tally> tally(RNode node) {
  const auto add = [](Tally& sum, const Reconstructed& reco) {
    ++sum.events;
    sum.weights.add(reco.weight);
  };
  const auto merge = [](std::vector<Tally>& slots) {
    for (std::size_t i = 1; i < slots.size(); ++i) {
      slots[0].events += slots[i].events;
      slots[0].weights.add(slots[i].weights);
    }
  };
  return node.Aggregate(add, merge, "reco", Tally{});
}

/// The column is a pointer to its slot's objects, whose vectors keep their memory between events.
RNode define_objects(RNode node, const std::string& column, const Selection& selection) {
  struct alignas(64) Slot {
    Objects objects;
  };
  auto slots = std::make_shared<std::vector<Slot>>(node.GetNSlots());
  const auto select_objects = [slots, &selection](unsigned slot, const Reconstructed& reco) {
    Objects* objects = &(*slots)[slot].objects;
    selection.select_objects(reco.event(), *objects);
    return objects;
  };
  return node.DefineSlot(column, select_objects, {"reco"});
}

RNode apply(RNode node, const Region& region, const Cut& cut) {
  return node.Filter([&cut](Objects* objects) { return cut.passes(*objects); }, {"objects"},
                     region.name + ": " + cut.name);
}

void run_and_write(RNode node, const Store& store, Job& job) {
  const auto is_kept = [&](Objects* objects) { return store.selection.region_of(*objects) >= 0; };
  const auto write = [&](const Reconstructed& reco, const Truth& truth, const Origin& origin) {
    job.attempt([&] { store.writer.write(reco, truth, origin); });
  };
  define_objects(node, "loose_objects", store.selection)
      .Filter(is_kept, {"loose_objects"}, "in or near a region")
      .Foreach(write, {"reco", "truth", "origin"});
}

}  // namespace

std::vector<CutFlowRow> select(const std::vector<std::string>& paths, const Selection& selection,
                               const std::optional<Store>& store, unsigned threads, Job& job) {
  const Threads scope(threads);
  ROOT::RDataFrame frame(std::make_unique<DelphesSource>(paths, job));
  const RNode events = define_objects(frame, "objects", selection);

  std::vector<CutFlowRow> rows = {{"", "all events", 0, 0}};
  std::vector tallies = {tally(events)};
  for (const Region& region : selection.regions) {
    RNode passed = events;
    for (const Cut& cut : region.cuts) {
      passed = apply(passed, region, cut);
      rows.push_back({region.name, cut.name, 0, 0});
      tallies.push_back(tally(passed));
    }
  }

  if (store) run_and_write(events, *store, job);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].events = tallies[i]->events;
    rows[i].sum_of_weights = tallies[i]->weights.value();
  }
  job.rethrow_failure();
  return rows;
}

}  // namespace fourtop
