#include "cpu/kernels/copy_kernel.hpp"
#include <cstring>

namespace muntin::cpu {
namespace {

/// With the loop that is contiguous in dst innermost, if there is one.
LoopNest<2> loops_along_dst(const Window& window, const TensorInfo& src, const TensorInfo& dst) {
  LoopNest<2> loops(window, {src.strides(), dst.strides()});
  for (int level = 1; level < loops.depth() && loops[0].strides[1] != 1; ++level) {
    if (loops[level].strides[1] == 1) loops.swap(0, level);
  }
  return loops;
}

/// If the innermost loop is contiguous in dst alone, the loop that is contiguous in src.
std::optional<int> transposed_level(const LoopNest<2>& loops) {
  const Index step = loops[0].strides[0];
  if (step == 0 || step == 1 || loops[0].strides[1] != 1) return std::nullopt;
  for (int level = 1; level < loops.depth(); ++level) {
    if (loops[level].strides[0] == 1) return level;
  }
  return std::nullopt;
}

}  // namespace

CopyKernel::CopyKernel(Isa isa, const TensorInfo& src, const TensorInfo& dst)
    : shape_(dst.shape()),
      has_bands_(dst.rank() == 4 && src.strides()[1] != 1),
      copy_(micro::select(micro::copy_table(), isa, micro::word_type(dst.type())).function),
      transpose_(
          micro::select(micro::transpose_table(), isa, micro::word_type(dst.type())).function) {
  const Window window(dst.shape());
  const LoopNest<2> loops = loops_along_dst(window, src, dst);
  if (src.is_dense() && dst.is_dense()) dense_bytes_ = dst.bytes();
  set_up({.name = transposed_level(loops) ? "CopyKernel/transposing" : "CopyKernel",
          .window = window,
          .cycles = loops[0].strides[0] == 1 ? element_size(dst.type()) / 16.0 : 1,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

std::optional<ops::Geometry> CopyKernel::geometry() const {
  const auto whole = [](Index size) { return ops::SlidingAxis{.input = size, .output = size}; };
  return ops::Geometry{{whole(1), whole(shape_[1]), whole(shape_[2])}};
}

Window CopyKernel::window_of(const Band& band) const {
  return Window(shape_)
      .set(Window::Z, {band.rows.first, band.rows.end()})
      .set(Window::Z + 1, {band.image, band.image + 1});
}

void CopyKernel::execute(const TensorPack& tensors, const Window& window,
                         const ThreadInfo& /*info*/) const {
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  if (dense_bytes_ > 0 && &window == &this->window()) {
    std::memmove(dst.data(), src.data(), dense_bytes_);
    return;
  }
  LoopNest<2> loops = loops_along_dst(window, src.info(), dst.info());
  const std::optional<int> level = transposed_level(loops);
  if (loops[0].strides[1] != 1) return copy_elements(src, dst, loops);
  // A call takes the two innermost loops, and should not be for a few short rows.
  if (level || (loops[1].count < 8 && loops[2].count >= 8)) loops.swap(1, level.value_or(2));
  const Index size = element_size(src.type());
  loops.for_each(2, [&](const auto& at) {
    const std::byte* from = data_of<std::byte>(src) + (at[0] * size);
    const micro::Rows<void> to{data_of<std::byte>(dst) + (at[1] * size), loops[1].strides[1]};
    if (level) {
      transpose_({from, loops[0].strides[0]}, to, {loops[0].count, loops[1].count});
    } else {
      copy_({from, loops[1].strides[0], loops[0].strides[0]}, to, {loops[1].count, loops[0].count});
    }
  });
}

}  // namespace muntin::cpu
