#include <cuda_runtime.h>

#include "conv/cuda/dispatch.hpp"

namespace fourtop::conv::cuda {
namespace {

using on_device::kWarp;

constexpr int kWarpsPerBlock = 4;

template <class Kernel>
__global__ void __launch_bounds__(kWarpsPerBlock* kWarp)
    run_warps(const Kernel kernel, std::int64_t warps) {
  const std::int64_t warp = std::int64_t{blockIdx.x} * kWarpsPerBlock + threadIdx.x / kWarp;
  if (warp < warps) kernel(warp, threadIdx.x % kWarp);
}

struct Runner {
  const Launch& launch;

  void check(cudaError_t status) const {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // or the next launch would be blamed too
    throw std::runtime_error("CUDA could not launch " + launch.kernel + ": " +
                             cudaGetErrorString(status));
  }

  template <class Kernel>
  void operator()(const Kernel& kernel) const {
    const std::int64_t warps = kernel.warps();
    if (warps == 0) return;
    const auto blocks = static_cast<unsigned>((warps + kWarpsPerBlock - 1) / kWarpsPerBlock);
    check(cudaSetDevice(launch.device));  // autograd's threads may have no context yet
    const auto stream = reinterpret_cast<cudaStream_t>(launch.stream);
    run_warps<<<blocks, kWarpsPerBlock * kWarp, 0, stream>>>(kernel, warps);
    check(cudaGetLastError());
  }
};

}  // namespace

void launch_on_device(const Launch& launch) { on_device::dispatch(launch, Runner{launch}); }

}  // namespace fourtop::conv::cuda
