#include "platform/tensor_checks.hpp"

#include "core/error.hpp"

namespace muntin::cpu {
namespace {

bool lacks_memory(const ConstTensorView& tensor) {
  return tensor.data() == nullptr && tensor.info().elements() > 0;
}

}  // namespace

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

bool slot_is_right(const TensorPack& tensors, Slot slot, const TensorInfo& expected) {
  const ConstTensorView* tensor =
      is_dst(slot) ? tensors.get_tensor(slot) : tensors.get_const_tensor(slot);
  return tensor == nullptr ? expected.empty()
                           : tensor->info() == expected && !lacks_memory(*tensor);
}

}  // namespace muntin::cpu
