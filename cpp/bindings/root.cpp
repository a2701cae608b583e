// fourtop._root: the selection, which needs ROOT.
#include <TROOT.h>

#include "bindings/bindings.hpp"
#include "event/cuts.hpp"
#include "selection/graph.hpp"

namespace fourtop::bindings {
namespace {

using Row = std::tuple<std::string, std::string, std::int64_t, double>;
using Paths = std::vector<std::string>;

std::vector<Row> as_tuples(const std::vector<CutFlowRow>& rows) {
  std::vector<Row> tuples;
  for (const auto& row : rows)
    tuples.emplace_back(row.region, row.cut, row.events, row.sum_of_weights);
  return tuples;
}

std::vector<Row> count(const Paths& paths, const Selection& selection, unsigned threads, Job& job) {
  return as_tuples(select(paths, selection, std::nullopt, threads, job));
}

std::vector<Row> store(const Paths& paths, const Cuts& cuts, bool keeps_all, EventsWriter& writer,
                       unsigned threads, Job& job) {
  Store kept{make_selection(loosened(cuts)), writer};
  if (keeps_all) kept.selection.regions = {Region{}};
  return as_tuples(select(paths, make_selection(cuts), kept, threads, job));
}

}  // namespace
}  // namespace fourtop::bindings

PYBIND11_MODULE(_root, module) {
  using namespace fourtop;
  using namespace fourtop::bindings;
  using Unlocked = py::call_guard<py::gil_scoped_release>;
  py::module_::import("fourtop._core");
  translate_errors();
  ROOT::EnableThreadSafety();  // the event loop runs beside the thread that shows its progress

  py::class_<Job>(module, "Job")
      .def(py::init())
      .def_property_readonly("entries_done", [](const Job& job) { return job.entries_done.load(); })
      .def_property_readonly("entries_total",
                             [](const Job& job) { return job.entries_total.load(); })
      .def("cancel", [](Job& job) { job.fail(std::make_exception_ptr(DataError("cancelled"))); });
  py::class_<EventsWriter>(module, "EventsWriter")
      .def(py::init([](std::string path, const Cuts& cuts) {
        return std::make_unique<EventsWriter>(std::move(path), loosened(cuts).jet_pt_min);
      }))
      .def("finish", &EventsWriter::finish, Unlocked());
  module.def("count", count, Unlocked());
  module.def("store", store, Unlocked());
}
