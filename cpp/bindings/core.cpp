// fourtop._core: everything compiled that needs no ROOT.
#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace fourtop::bindings;
  translate_errors();
  register_cuts(module);
  register_events(module);
  register_conv(module);
  register_cuda(module);
  register_network(module);
  register_likelihood(module);
}
