#pragma once

#include <initializer_list>
#include <string_view>

#include "core/error.hpp"
#include "muntin/tensor.hpp"

/// @file
/// The rules that the public kernels share. `role` is the parameter's name, for the message.

namespace muntin::cpu {

/// Runs `check`, and puts the kernel's name before the message of any error.
template <class Check>
decltype(auto) in_kernel(std::string_view kernel, const Check& check) {
  return in_context([&] { return kernel; }, check);
}

/// The tensor is set, has one of `types` and a quantization that suits it, and contiguous rows.
void check_tensor(std::string_view role, const TensorInfo& info,
                  std::initializer_list<DataType> types);

/// Returns `expected` if `given` is empty. Otherwise returns `given`, having checked that it has
/// the same shape and type, and that no two of its elements share memory.
TensorInfo settle_output(std::string_view role, const TensorInfo& given,
                         const TensorInfo& expected);

}  // namespace muntin::cpu
