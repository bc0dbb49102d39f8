#include "platform/tensor_checks.hpp"

#include "core/error.hpp"

namespace muntin::cpu {

void check_argument(std::string_view owner, Slot slot, const ConstTensorView* tensor,
                    const TensorInfo& expected) {
  if (tensor == nullptr)
    return require(expected.empty(), "{}: {} is missing from the pack", owner, slot);
  require(tensor->info() == expected, "{}: {} is {}, but the kernel was configured for {}", owner,
          slot, tensor->info(), expected);
  require(!lacks_memory(*tensor), "{}: {} has no memory", owner, slot);
}

void check_slot(std::string_view owner, const TensorPack& tensors, Slot slot,
                const TensorInfo& expected) {
  check_argument(owner, slot, tensors.get_const_tensor(slot), expected);
  require(!is_dst(slot) || expected.empty() || tensors.get_tensor(slot) != nullptr,
          "{}: {} is read-only", owner, slot);
}

}  // namespace muntin::cpu
