#include "selection/graph.hpp"

#include <TROOT.h>

#include <ROOT/RDataFrame.hxx>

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

ROOT::RDF::RResultPtr<CutFlow> book_cutflow(RNode node, const Selection& selection, Job& job) {
  const auto count = [&job](CutFlow& flow, const Reconstructed& reco) {
    job.attempt([&] { flow.count(reco.event(), reco.weight); });
  };
  const auto merge = [](std::vector<CutFlow>& slots) {
    for (std::size_t i = 1; i < slots.size(); ++i) slots[0].add(slots[i]);
  };
  return node.Aggregate(count, merge, "reco", CutFlow(selection));
}

bool is_in_a_region(const Event& event, const Selection& selection) {
  thread_local Objects objects;  // its vectors keep their memory between events
  selection.select_objects(event, objects);
  return selection.region_of(objects) >= 0;
}

void run_and_write(RNode node, const Store& store, Job& job) {
  const auto is_kept = [&](const Reconstructed& reco) {
    const auto moves_it_in = [&](const Variation& variation) {
      thread_local OwnedEvent varied;
      varied = reco;
      variation.apply(varied.jets, varied.leptons, varied.met);
      return is_in_a_region(varied.event(), store.selection);
    };
    return is_in_a_region(reco.event(), store.selection) ||
           std::ranges::any_of(store.variations, moves_it_in);
  };
  const auto write = [&](const Reconstructed& reco, const Truth& truth, const Origin& origin) {
    job.attempt([&] { store.writer.write(reco, truth, origin); });
  };
  node.Filter(is_kept, {"reco"}, "in or near a region").Foreach(write, {"reco", "truth", "origin"});
}

}  // namespace

std::vector<CutFlowRow> select(const std::vector<Slice>& slices, const Input& input,
                               const Selection& selection, const std::optional<Store>& store,
                               unsigned threads, Job& job) {
  const Threads scope(threads);
  ROOT::RDataFrame frame(std::make_unique<TreeSource>(slices, input, selection, job));
  auto flow = book_cutflow(frame, selection, job);
  if (store) run_and_write(frame, *store, job);
  std::vector<CutFlowRow> rows = flow->rows();
  job.rethrow_failure();
  return rows;
}

}  // namespace fourtop
