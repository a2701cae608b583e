#include "bindings/bindings.hpp"
#include "event/bsm.hpp"
#include "event/cms.hpp"

namespace fourtop::bindings {

void register_cuts(py::module_& module) {
  using cms::Cuts;
  py::class_<Cuts> bound(module, "Cuts");
  bound.def(py::init());
  cms::for_each_cut([&](const char* name, auto member) { bound.def_readwrite(name, member); });

  const auto check_bit = [](int bit) {
    require(bit >= 0 && bit < 32, "Jet.BTag has bits 0 to 31");
  };
  py::class_<Selection>(module, "Selection")
      .def_static("cms",
                  [=](const Cuts& cuts) {
                    check_bit(cuts.btag_bit);
                    require(std::max(cuts.jet_eta_max, cuts.lepton_eta_max) <= 12,
                            "an eta cut can be 12 at most");
                    return cms::selection(cuts);
                  })
      .def_static("bsm",
                  [=](int btag_bit) {
                    check_bit(btag_bit);
                    return bsm::selection(btag_bit);
                  })
      .def_property_readonly("regions", [](const Selection& selection) {
        std::vector<std::string> names;
        for (const Region& region : selection.regions) names.push_back(region.name);
        return names;
      });
}

}  // namespace fourtop::bindings
