#include "bindings/bindings.hpp"
#include "event/bsm.hpp"
#include "event/cms.hpp"

namespace fourtop::bindings {

void register_cuts(py::module_& module) {
  using cms::Cuts;
#define FOURTOP_CUT(name) def_readwrite(#name, &Cuts::name)
  py::class_<Cuts>(module, "Cuts")
      .def(py::init())
      .FOURTOP_CUT(jet_pt_min)
      .FOURTOP_CUT(jet_eta_max)
      .FOURTOP_CUT(btag_bit)
      .FOURTOP_CUT(lepton_pt_min)
      .FOURTOP_CUT(lepton_eta_max)
      .FOURTOP_CUT(electron_isolation_max)
      .FOURTOP_CUT(muon_isolation_max)
      .FOURTOP_CUT(z_mass)
      .FOURTOP_CUT(z_distance_min)
      .FOURTOP_CUT(sr2l_jets_min)
      .FOURTOP_CUT(sr2l_b_jets_min)
      .FOURTOP_CUT(sr2l_ht_min)
      .FOURTOP_CUT(sr2l_either_jets_min)
      .FOURTOP_CUT(sr2l_either_b_jets_min)
      .FOURTOP_CUT(sr3l_jets_min)
      .FOURTOP_CUT(sr3l_b_jets_min)
      .FOURTOP_CUT(sr3l_ht_min)
      .FOURTOP_CUT(sr4l_jets_min)
      .FOURTOP_CUT(sr4l_b_jets_min);
#undef FOURTOP_CUT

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
