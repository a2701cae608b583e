#pragma once

#include "conv/cuda/backward.hpp"
#include "conv/cuda/events.hpp"

namespace fourtop::conv::cuda::FOURTOP_BUILD {

template <class T, class Run>
void dispatch_as(const Launch& launch, const Run& run) {
  const Arguments a(launch);
  const std::string& name = launch.kernel;
  if (name == "project") return run(Project<T>(a));
  if (name == "attend") return run(Attend<T>(a));
  if (name == "gather") return run(Gather<T>(a));
  if (name == "normalise") return run(Normalise<T>(a));
  if (name == "normalise_backward") return run(NormaliseBackward<T>(a));
  if (name == "attend_backward") return run(AttendBackward<T>(a));
  if (name == "project_backward") return run(ProjectBackward<T>(a));
  if (name == "vector_gradients") return run(VectorGradients<T>(a));
  if (name == "cut") return run(Cut(a));
  if (name == "pool") return run(Pool<T>(a));
  if (name == "pool_backward") return run(PoolBackward<T>(a));
  throw std::invalid_argument("there is no kernel named " + name);
}

/// Calls `run` with the kernel that `launch` names.
template <class Run>
void dispatch(const Launch& launch, const Run& run) {
  if (launch.dtype == "float32") return dispatch_as<float>(launch, run);
  if (launch.dtype == "float64") return dispatch_as<double>(launch, run);
  if (launch.dtype == "bfloat16") return dispatch_as<BFloat16>(launch, run);
  throw std::invalid_argument("there are no kernels for " + launch.dtype);
}

}  // namespace fourtop::conv::cuda::FOURTOP_BUILD
