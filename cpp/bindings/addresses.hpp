// Tensors cross as bare addresses, so that no module links to torch. The Python side answers for
// their sizes and types.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace fourtop::bindings {

struct Address {
  std::uintptr_t value;

  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(value);
  }
};

using Addresses = std::vector<Address>;

}  // namespace fourtop::bindings

/// From a tensor, or from None for a null pointer.
template <>
struct pybind11::detail::type_caster<fourtop::bindings::Address> {
  PYBIND11_TYPE_CASTER(fourtop::bindings::Address, const_name("Tensor | None"));

  bool load(handle tensor, bool) {
    value.value = tensor.is_none() ? 0 : tensor.attr("data_ptr")().cast<std::uintptr_t>();
    return true;
  }
};
