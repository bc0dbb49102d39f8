#include "cpu/kernels/copy_kernel.hpp"

namespace muntin::cpu {
namespace {

/// If the innermost loop is contiguous in dst alone, the loop that is contiguous in src.
std::optional<int> transposed_level(const LoopNest<2>& loops) {
  if (loops[0].strides[0] == 1 || loops[0].strides[1] != 1) return std::nullopt;
  for (int level = 1; level < loops.depth(); ++level) {
    if (loops[level].strides[0] == 1) return level;
  }
  return std::nullopt;
}

}  // namespace

CopyKernel::CopyKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst)
    : transpose_(micro::select(micro::transpose_table(), isa).function) {
  const Window window(dst.shape());
  const LoopNest<2> loops(window, {src.strides(), dst.strides()});
  set_up({.name = transposed_level(loops) ? "CopyKernel/transposing" : "CopyKernel",
          .window = window,
          .cycles = loops[0].strides[0] == 1 ? element_size(dst.type()) / 16.0 : 1,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void CopyKernel::execute(const TensorPack& tensors, const Window& window,
                         const ThreadInfo& /*info*/) const {
  using Word = std::uint32_t;
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  LoopNest<2> loops(window, {src.info().strides(), dst.info().strides()});
  const std::optional<int> level = transposed_level(loops);
  if (!level || element_size(src.type()) != sizeof(Word) || !is_aligned(src)) {
    return copy_elements(src, dst, loops);
  }
  loops.swap(1, *level);
  loops.for_each(2, [&](const auto& at) {
    transpose_({data_of<Word>(src) + at[0], loops[0].strides[0]},
               {data_of<Word>(dst) + at[1], loops[1].strides[1]}, {loops[0].count, loops[1].count});
  });
}

}  // namespace muntin::cpu
