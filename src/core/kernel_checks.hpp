#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "muntin/tensor.hpp"

/// @file
/// The rules that the public kernels share. `role` is the parameter's name, for the message.

namespace muntin {

/// Runs `check`, and puts the kernel's name before the message of any error.
template <class Check>
decltype(auto) in_kernel(std::string_view kernel, const Check& check) {
  return in_context([&] { return kernel; }, check);
}

/// An operator's state. Throws if it has none yet.
template <class State>
State& configured(std::string_view name, State* state) {
  require(state != nullptr, "{}: the operator is not configured", name);
  return *state;
}

/// The least and the greatest value of a quantized type.
std::pair<std::int32_t, std::int32_t> quantized_range(DataType type);

/// The tensor is set, has one of `types`, and has contiguous rows.
void check_layout(std::string_view role, const TensorInfo& info,
                  std::initializer_list<DataType> types);
/// The same, and its quantization suits its type.
void check_tensor(std::string_view role, const TensorInfo& info,
                  std::initializer_list<DataType> types);
/// The same, for the type of another tensor.
void check_same_type(std::string_view role, const TensorInfo& info, std::string_view other_role,
                     const TensorInfo& other);
/// It has two axes or more.
void check_matrices(std::string_view role, const TensorInfo& info);

/// An operand of a GEMM as [..., rows, columns].
TensorInfo as_matrices(std::string_view role, const TensorInfo& info, bool is_transposed);
/// The shape of A·B, whose batch axes broadcast.
Shape checked_gemm_shape(const TensorInfo& a, const TensorInfo& b);
/// What `src` becomes when `axis`, -2 or -1, is cut into panels of `lines`, and the other is K.
TensorInfo panels_of(const TensorInfo& src, int axis, Index lines);

/// It has the expected shape and type, and contiguous rows.
void check_matches(std::string_view role, const TensorInfo& given, const TensorInfo& expected);
void check_quantization_is(std::string_view role, const TensorInfo& given,
                           const Quantization& expected);

/// Returns `expected` if `given` is empty. Otherwise returns `given`, having checked that it
/// matches, that no two of its elements share memory, and that its quantization suits its type.
TensorInfo settle_output(std::string_view role, const TensorInfo& given,
                         const TensorInfo& expected);
/// The same, but the quantization must be the expected one.
TensorInfo settle_exact_output(std::string_view role, const TensorInfo& given,
                               const TensorInfo& expected);

}  // namespace muntin
