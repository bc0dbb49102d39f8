#include "cpu/blocks/pack_words_kernel.hpp"

#include <cstring>

#include "microkernels/blocks/blocks.hpp"

namespace muntin::cpu {

PackWordsKernel::PackWordsKernel(Isa /*isa*/, const TensorInfo& src)
    : rows_(src.shape()[0]),
      row_bytes_(src.bytes() / rows_),
      dst_({ceil_div(rows_, micro::BlockPanel::width), ceil_div(row_bytes_, Index{4}),
            micro::BlockPanel::width},
           DataType::S32) {
  set_up({.name = "PackWordsKernel",
          .window = Window(Shape{dst_.shape()[0]}),
          .cycles = static_cast<double>(dst_.strides()[0]),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst_}}});
}

void PackWordsKernel::execute(const TensorPack& tensors, const Window& window,
                              const ThreadInfo& /*info*/) const {
  constexpr Index width = micro::BlockPanel::width;
  for (const Coordinates& at : window) {
    const Index first = at[Window::X] * width;
    auto* panel = destination<std::int32_t>(tensors) + (at[Window::X] * dst_.strides()[0]);
    std::fill_n(panel, dst_.strides()[0], 0);
    for (Index n = 0; n < std::min(width, rows_ - first); ++n) {
      const std::byte* row = source<std::byte>(tensors) + ((first + n) * row_bytes_);
      const Index whole = row_bytes_ / 4;
      for (Index word = 0; word < whole; ++word)
        std::memcpy(&panel[(word * width) + n], row + (4 * word), 4);
      if (row_bytes_ % 4 != 0)
        std::memcpy(&panel[(whole * width) + n], row + (4 * whole), row_bytes_ % 4);
    }
  }
}

}  // namespace muntin::cpu
