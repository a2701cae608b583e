#include "bindings/buffers.hpp"
#include "conv/cpu/kernels.hpp"

namespace fourtop::bindings {
namespace {

using namespace conv;

struct Call {
  int n_nodes, n_edges, n_slots, width, stride;
  bool is_double;
  double dropout;
  std::uint32_t seed;
  int threads;
};

template <class T>
cpu::Layer<T> layer_of(const Call& call, const Buffers& b) {
  const auto incidence =
      unpack<const std::int32_t>(b["incidence"], call.n_nodes, call.n_edges, call.n_slots);
  check(incidence);
  return {incidence,
          call.width,
          call.stride,
          make_dropout(call.dropout, call.seed),
          {b["node_weight"], b["update_weight"], b["edge_query"], b["node_query"], b["norm_scale"],
           b["norm_shift"]},
          b["nodes"],
          b["edges"],
          b["nodes_out"],
          b["edges_out"],
          b["values"],
          b["messages"],
          b["gelu_slopes"],
          b["normed"],
          b["node_scores"],
          b["inverse_spreads"],
          b["edge_scores"],
          b["attention"]};
}

template <class T>
void forward(const Call& call, const Buffers& buffers) {
  const cpu::Layer<T> layer = layer_of<T>(call, buffers);
  const py::gil_scoped_release unlocked;
  cpu::forward(layer, call.threads);
}

template <class T>
void backward(const Call& call, const Buffers& buffers, const Buffers& g) {
  const cpu::Layer<T> layer = layer_of<T>(call, buffers);
  const cpu::LayerGradients<T> gradients{g["nodes_out"],  g["edges_out"], g["nodes"],
                                         g["edges"],      g["messages"],  g["slot_scores"],
                                         g["edge_scores"]};
  const cpu::LayerWeights<T*> weights{g["node_weight"], g["update_weight"], g["edge_query"],
                                      g["node_query"],  g["norm_scale"],    g["norm_shift"]};
  const py::gil_scoped_release unlocked;
  cpu::backward(layer, gradients, weights, call.threads);
}

void pack_incidence(Array<std::int64_t> pairs, int n_nodes, int n_edges, Array<std::int32_t> out) {
  require(pairs.ndim() == 2 && pairs.shape(0) == 2, "hyperedge_index must have two rows");
  const int n_slots = static_cast<int>(pairs.shape(1));
  require(
      n_nodes >= 0 && n_edges >= 0 && out.size() == packed_size(n_nodes, n_edges, pairs.shape(1)),
      "the incidence has the wrong size");
  const auto incidence = unpack(out.mutable_data(), n_nodes, n_edges, n_slots);
  const py::gil_scoped_release unlocked;
  sort_pairs(pairs.data(), pairs.data() + n_slots, incidence);
}

}  // namespace

void register_conv(py::module_& module) {
  py::class_<Call>(module, "ConvCall")
      .def(py::init<int, int, int, int, int, bool, double, std::uint32_t, int>());
  module.attr("ROW_ALIGNMENT") = cpu::kRowAlignment;
  module.def("pack_incidence", pack_incidence, py::arg(), py::arg(), py::arg(),
             py::arg().noconvert());
  module.def("conv_forward", [](const Call& call, py::dict tensors) {
    (call.is_double ? forward<double> : forward<float>)(call, Buffers(tensors));
  });
  module.def("conv_backward", [](const Call& call, py::dict tensors, py::dict gradients) {
    (call.is_double ? backward<double> : backward<float>)(call, Buffers(tensors),
                                                          Buffers(gradients));
  });
  module.def("instruction_sets", cpu::instruction_sets);
  module.def("use_instruction_set", cpu::use_instruction_set);
}

}  // namespace fourtop::bindings
