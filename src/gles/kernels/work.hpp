#pragma once

#include <functional>

#include "core/kernel_checks.hpp"
#include "gles/dispatch.hpp"
#include "muntin/gles/kernel.hpp"

/// @file
/// What the public kernels share.

namespace muntin::gles {

/// What a built-in kernel does: the launches for any part of its window.
class Kernel::Work {
 public:
  Context context;
  std::function<void(Sequence&, const Window&)> emit;
};

/// The tensor is set, is F32 or F16, and has contiguous rows.
inline void check_floats(std::string_view role, const TensorInfo& info) {
  check_layout(role, info, {DataType::F32, DataType::F16});
}

/// `given`, or a new tensor if that is empty. Throws unless it is apart from the inputs, and in
/// their context.
Tensor settled_output(const Tensor& given, const TensorInfo& info,
                      std::initializer_list<Tensor> inputs);

/// The part of a tensor that a window covers along the axes from `first_axis` on, where the tensor
/// is not broadcast.
Operand within(const Operand& tensor, const Window& window, int first_axis = Window::X);

}  // namespace muntin::gles
