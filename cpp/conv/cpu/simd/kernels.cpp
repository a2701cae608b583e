// Compiled once for each instruction set, with FOURTOP_ISA as its name.
#include "conv/cpu/simd/convolution.hpp"
#include "conv/cpu/simd/pooling.hpp"

namespace fourtop::conv::cpu::FOURTOP_ISA {
namespace {

constexpr int kPaperWidth = 64;

template <auto Unrolled, auto General, class T, class... Arguments>
void by_width(const Layer<T>& layer, Arguments... arguments) {
  (layer.width == kPaperWidth ? Unrolled : General)(layer, arguments...);
}

template <class T>
constexpr Kernels<T> make_kernels() {
  using Unrolled = Convolution<T, kPaperWidth>;
  using General = Convolution<T, 0>;
  return {linear<T>,
          linear_gradients<T>,
          activate<T>,
          multiply<T>,
          add<T>,
          pool<T>,
          pool_backward<T>,
          by_width<Unrolled::project, General::project>,
          by_width<Unrolled::attend, General::attend>,
          by_width<Unrolled::update, General::update>,
          by_width<Unrolled::update_backward, General::update_backward>,
          by_width<Unrolled::attend_backward, General::attend_backward>,
          by_width<Unrolled::project_backward, General::project_backward>};
}

}  // namespace

// constinit: a run-time initialiser would execute this instruction set on every machine.
extern constinit const Kernels<float> float_kernels = make_kernels<float>();
extern constinit const Kernels<double> double_kernels = make_kernels<double>();

}  // namespace fourtop::conv::cpu::FOURTOP_ISA
