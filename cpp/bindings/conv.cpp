#include "bindings/addresses.hpp"
#include "bindings/bindings.hpp"
#include "conv/cpu/kernels.hpp"

namespace fourtop::bindings {
namespace {

using namespace conv;

struct Call {
  int n_nodes, n_edges, n_slots, width, stride;
  double dropout;
  std::uint32_t seed;
  int threads;
};

/// Nodes and edges come first, then the parameters.
template <class Pointer>
cpu::Parameters<Pointer> parameters_of(const Addresses& at) {
  return {at[2], at[3], at[4], at[5], at[6], at[7]};
}

template <class T>
cpu::Problem<T> problem_of(const Call& call, const Addresses& inputs, const Addresses& state) {
  const auto incidence =
      unpack<const std::int32_t>(state[0], call.n_nodes, call.n_edges, call.n_slots);
  check(incidence);
  return {incidence,
          call.width,
          call.stride,
          make_dropout(call.dropout, call.seed),
          {inputs[0], inputs[1]},
          parameters_of<const T*>(inputs),
          state[1],
          state[2]};
}

template <class T>
void forward(const Call& call, const Addresses& inputs, const Addresses& state,
             const Addresses& outputs) {
  cpu::forward<T>(problem_of<T>(call, inputs, state), {outputs[0], outputs[1]}, call.threads);
}

template <class T>
void backward(const Call& call, const Addresses& inputs, const Addresses& state,
              const Addresses& incoming, const Addresses& gradients) {
  cpu::backward<T>(problem_of<T>(call, inputs, state), {incoming[0], incoming[1]},
                   {gradients[0], gradients[1]}, parameters_of<T*>(gradients), state[3],
                   call.threads);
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
      .def(py::init<int, int, int, int, int, double, std::uint32_t, int>());
  module.attr("ROW_ALIGNMENT") = cpu::kRowAlignment;
  module.def("pack_incidence", pack_incidence, py::arg(), py::arg(), py::arg(),
             py::arg().noconvert());
  using Unlocked = py::call_guard<py::gil_scoped_release>;
  module.def("conv_forward32", forward<float>, Unlocked());
  module.def("conv_forward64", forward<double>, Unlocked());
  module.def("conv_backward32", backward<float>, Unlocked());
  module.def("conv_backward64", backward<double>, Unlocked());
  module.def("conv_scratch_size", cpu::scratch_size);
  module.def("instruction_sets", cpu::instruction_sets);
  module.def("use_instruction_set", cpu::use_instruction_set);
}

}  // namespace fourtop::bindings
