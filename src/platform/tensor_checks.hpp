#pragma once

#include <string_view>

#include "muntin/tensor_pack.hpp"

/// @file
/// Checks of a call's tensors against what `owner`, a kernel or an operator, was configured for.

namespace muntin::cpu {

inline bool lacks_memory(const ConstTensorView& tensor) {
  return tensor.data() == nullptr && tensor.info().elements() > 0;
}

/// Throws unless `tensor` is as expected and has memory. An empty `expected` wants a null one.
void check_argument(std::string_view owner, Slot slot, const ConstTensorView* tensor,
                    const TensorInfo& expected);
/// The same for a slot of a pack, and that a destination is writable.
void check_slot(std::string_view owner, const TensorPack& tensors, Slot slot,
                const TensorInfo& expected);
/// Whether `check_slot` would pass, for callers whose name is costly to make.
inline bool slot_is_right(const TensorPack& tensors, Slot slot, const TensorInfo& expected) {
  const ConstTensorView* tensor =
      is_dst(slot) ? tensors.get_tensor(slot) : tensors.get_const_tensor(slot);
  return tensor == nullptr ? expected.empty()
                           : tensor->info() == expected && !lacks_memory(*tensor);
}

}  // namespace muntin::cpu
