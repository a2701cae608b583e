#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "event/errors.hpp"

namespace fourtop::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style>;

inline void require(bool holds, const char* fault) {
  if (!holds) throw std::invalid_argument(fault);
}

/// Turns DataError into fourtop.errors.DataError.
inline void translate_errors() {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const DataError& error) {
      const py::object text = py::bytes(error.what()).attr("decode")("utf-8", "replace");
      py::set_error(py::module_::import("fourtop.errors").attr("DataError"), text);
    }
  });
}

void register_cuts(py::module_& module);
void register_events(py::module_& module);
void register_conv(py::module_& module);
void register_cuda(py::module_& module);
void register_network(py::module_& module);
void register_likelihood(py::module_& module);

}  // namespace fourtop::bindings
