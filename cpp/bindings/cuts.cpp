#include "event/cuts.hpp"

#include "bindings/bindings.hpp"
#include "event/expression.hpp"
#include "event/input.hpp"
#include "event/variation.hpp"

namespace fourtop::bindings {

void register_cuts(py::module_& module) {
  py::class_<RegionCuts>(module, "RegionCuts")
      .def(py::init<std::string, Bounds, std::vector<Bounds>, std::string, bool>())
      .def_readonly("name", &RegionCuts::name)
      .def_readonly("bounds", &RegionCuts::bounds)
      .def_readonly("any_of", &RegionCuts::any_of);

  py::class_<Cuts> bound(module, "Cuts");
  bound.def(py::init())
      .def_static("preset", Cuts::preset)
      .def_readwrite("regions", &Cuts::regions)
      .def("all_regions", &Cuts::all_regions)
      .def("loosened", loosened);
  for_each_cut([&](const char* name, auto member) { bound.def_readwrite(name, member); });
  module.def("check_cut", [](const std::string& text) { parse_cut(text); });

  py::class_<Variation>(module, "Variation")
      .def(py::init<bool, bool, bool, double, bool, double, double>(), py::kw_only(),
           py::arg("moves_jets"), py::arg("moves_electrons"), py::arg("moves_muons"),
           py::arg("size"), py::arg("is_smearing"), py::arg("eta_min"), py::arg("eta_max"));

  py::class_<Input> input(module, "Input");
  input.def(py::init()).def_static("leaves", Input::leaves);
  for_each_input_key([&](const char* name, auto member) { input.def_readwrite(name, member); });

  py::class_<Selection>(module, "Selection").def(py::init(&make_selection));
}

}  // namespace fourtop::bindings
