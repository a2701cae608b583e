#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <tuple>

#include "conv/cpu/kernels.hpp"

namespace fourtop::conv::cpu {

#define FOURTOP_DECLARE(isa)                   \
  namespace isa {                              \
  extern const Kernels<float> float_kernels;   \
  extern const Kernels<double> double_kernels; \
  }
#define FOURTOP_TARGET(isa)                             \
  Target {                                              \
    #isa, { &isa::float_kernels, &isa::double_kernels } \
  }

FOURTOP_DECLARE(avx512)
FOURTOP_DECLARE(avx2)
FOURTOP_DECLARE(baseline)

namespace {

struct Target {
  std::string name;
  std::tuple<const Kernels<float>*, const Kernels<double>*> kernels;
};

const std::vector<Target>& targets() {
  static const std::vector<Target> supported = [] {
    std::vector<Target> found;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
      found.push_back(FOURTOP_TARGET(avx512));
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      found.push_back(FOURTOP_TARGET(avx2));
    }
#endif
    found.push_back(FOURTOP_TARGET(baseline));  // SSE2, or NEON on Arm
    return found;
  }();
  return supported;
}

std::atomic<std::size_t> chosen = 0;

}  // namespace

template <class T>
const Kernels<T>& kernels() {
  return *std::get<const Kernels<T>*>(targets()[chosen].kernels);
}

template const Kernels<float>& kernels();
template const Kernels<double>& kernels();

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const Target& target : targets()) names.push_back(target.name);
  return names;
}

void use_instruction_set(const std::string& name) {
  const auto found = std::ranges::find(targets(), name, &Target::name);
  if (found == targets().end()) throw std::invalid_argument("this machine cannot run " + name);
  chosen = found - targets().begin();
}

}  // namespace fourtop::conv::cpu
