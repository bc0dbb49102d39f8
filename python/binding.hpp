#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "gil.hpp"
#include "muntin/muntin.hpp"

/// @file
/// What the parts of muntin._engine share. It is the C++ interface in plain Python values, and the
/// package's classes wrap it.

namespace muntin::python {

namespace nb = nanobind;

using InputArray = nb::ndarray<nb::ro, nb::device::cpu>;
using OutputArray = nb::ndarray<nb::numpy>;

/// The array's own memory, at its own strides.
ConstTensorView view_of(const InputArray& array);
/// An array that shares a dense tensor's memory and keeps it alive.
OutputArray share_with_numpy(const Tensor& tensor);
const char* numpy_name(DataType type);

inline std::vector<Index> sizes_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// Names and messages can hold any bytes, from a model or a path.
inline nb::object to_text(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "backslashreplace");
}

/// The steps and the arena's bytes.
nb::tuple describe_plan(const Plan& plan);

void bind_decoder(nb::module_& module);
void bind_gles(nb::module_& module);
void bind_model(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_serving(nb::module_& module);
void bind_session(nb::module_& module);

}  // namespace muntin::python
