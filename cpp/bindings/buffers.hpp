#pragma once

#include "bindings/bindings.hpp"

namespace fourtop::bindings {

/// Tensors by name. Only their addresses cross, so that no module links to torch; the Python side
/// answers for their sizes and types.
class Buffers {
 public:
  explicit Buffers(py::dict tensors) : tensors_(std::move(tensors)) {}

  struct Address {
    std::uintptr_t value;
    template <class T>
    operator T*() const {
      return reinterpret_cast<T*>(value);
    }
  };

  /// None gives a null pointer.
  Address operator[](const char* name) const {
    const py::object tensor = tensors_[name];
    return {tensor.is_none() ? 0 : tensor.attr("data_ptr")().cast<std::uintptr_t>()};
  }

 private:
  py::dict tensors_;
};

}  // namespace fourtop::bindings
