// The GPU kernels, launched by name. Matrix products are left to torch, which has cuBLAS.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace fourtop::conv::cuda {

struct Launch {
  std::string kernel;
  std::string dtype;  // of the rows: "float32", "float64" or "bfloat16"
  std::map<std::string, std::int64_t> sizes;
  std::map<std::string, std::uintptr_t> buffers;
  double dropout;
  int device;
  std::uintptr_t stream;
};

/// Queues the kernel on the stream. Throws std::runtime_error if CUDA refuses it.
void launch_on_device(const Launch& launch);

/// Runs the same source on this thread, lane by lane, so that it can be tested without a GPU.
void launch_on_host(const Launch& launch);

}  // namespace fourtop::conv::cuda
