#include "cpu/kernels/gather_kernel.hpp"

#include <cstring>

#include "core/visit_type.hpp"
#include "ops/gather.hpp"

namespace muntin::cpu {

GatherKernel::GatherKernel(Isa /*isa*/, const TensorInfo& src, const TensorInfo& dst) {
  const Shape& shape = dst.shape();
  set_up({.name = "GatherKernel",
          .window = Window({shape[0], shape[1]}),
          .cycles = 4 + (static_cast<double>(shape[2]) / 4),
          .tensors = {{Slot::Src0, src},
                      {Slot::Src1, TensorInfo({shape[1]}, DataType::S64)},
                      {Slot::Dst0, dst}},
          .effort = {.bytes = 2 * dst.bytes()}});
}

void GatherKernel::execute(const TensorPack& tensors, const Window& window,
                           const ThreadInfo& /*info*/) const {
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const auto* indices = source<Index>(tensors, Slot::Src1);
  const Index size = src.shape()[1];
  const Index inner = src.shape()[2];
  visit_width(element_size(src.type()), [&]<class Word>() {
    for (Index outer = window[Window::Y].start; outer < window[Window::Y].end; ++outer) {
      const Word* from = data_of<Word>(src) + (outer * size * inner);
      Word* to = data_of<Word>(dst) + (outer * dst.shape()[1] * inner);
      for (Index j = window[Window::X].start; j < window[Window::X].end; ++j) {
        const Index index = ops::resolve_index(indices[j], size);
        if (inner == 1) {
          std::memcpy(to + j, from + index, sizeof(Word));
        } else {
          std::memcpy(to + (j * inner), from + (index * inner), inner * sizeof(Word));
        }
      }
    }
  });
}

}  // namespace muntin::cpu
