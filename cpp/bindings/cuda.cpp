#include "bindings/addresses.hpp"
#include "bindings/bindings.hpp"
#include "conv/cuda/launch.hpp"

namespace fourtop::bindings {
namespace {

using conv::cuda::Launch;

template <void (*Run)(const Launch&)>
void launch(std::string kernel, std::string dtype, std::map<std::string, std::int64_t> sizes,
            const std::map<std::string, Address>& tensors, double dropout, int device,
            std::uintptr_t stream) {
  Launch launch{std::move(kernel), std::move(dtype), std::move(sizes), {}, dropout, device, stream};
  for (const auto& [name, address] : tensors) launch.buffers[name] = address.value;
  Run(launch);
}

}  // namespace

void register_cuda(py::module_& module) {
  using Unlocked = py::call_guard<py::gil_scoped_release>;
  module.def("launch_on_host", launch<conv::cuda::launch_on_host>, Unlocked());
#ifdef FOURTOP_CUDA
  module.def("launch_on_device", launch<conv::cuda::launch_on_device>, Unlocked());
#else
  module.attr("launch_on_device") = py::none();
#endif
}

}  // namespace fourtop::bindings
