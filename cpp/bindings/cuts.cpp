#include "event/cuts.hpp"

#include "bindings/bindings.hpp"
#include "event/input.hpp"

namespace fourtop::bindings {

void register_cuts(py::module_& module) {
  py::class_<Cuts> bound(module, "Cuts");
  bound.def(py::init()).def_static("preset", Cuts::preset).def_readwrite("regions", &Cuts::regions);
  for_each_cut([&](const char* name, auto member) { bound.def_readwrite(name, member); });

  py::class_<Input> input(module, "Input");
  input.def(py::init()).def_static("leaves", Input::leaves);
  for_each_input_key([&](const char* name, auto member) { input.def_readwrite(name, member); });

  py::class_<Selection>(module, "Selection")
      .def(py::init(&make_selection))
      .def_property_readonly("regions", [](const Selection& selection) {
        std::vector<std::string> names;
        for (const Region& region : selection.regions) names.push_back(region.name);
        return names;
      });
}

}  // namespace fourtop::bindings
