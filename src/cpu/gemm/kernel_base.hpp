#pragma once

#include "cpu/gemm/driver.hpp"
#include "cpu/gemm/matrix_kernel.hpp"

namespace muntin::cpu {

/// The distance between widened rows of A: whole cache lines, and an odd number of them, so that a
/// strip's rows do not compete for the same sets.
constexpr Index widened_stride(Index words) { return 16 * (ceil_div(words, 16) | 1); }

/// `GemmJob::locate` for one segment, where `rows` start at the block's first row and step.
template <class Sum>
void point_to_rows(micro::Rows<const Sum> rows, const DepthBlock& block,
                   micro::Rows<const Sum*> table) {
  for (Index m = 0; m < block.rows.count; ++m) table[0][m] = rows[m];
}

/// What the float and the integer GEMM share. The window is dst's shape, in steps of one
/// panel along X.
class GemmKernelBase : public MatrixKernel {
 public:
  /// In slots src 0 to 3. All have contiguous rows and at least two axes, and all but `a` and `b`
  /// broadcast to dst, as those two do along the batch axes.
  struct Tensors {
    /// [..., M, K]; for a convolution, [groups, input pixels, channels].
    TensorInfo a;
    /// From `PackKernel`.
    TensorInfo b;
    /// Optional: [..., 1, N], of the sums' type.
    TensorInfo bias;
    /// Optional, and perhaps dst itself.
    TensorInfo addend;
    TensorInfo dst;
  };

  std::optional<ops::Geometry> geometry() const final { return geometry_; }

 protected:
  /// The tensors' matrices at one position of the batch axes.
  struct Matrices {
    micro::Rows<const void> a;
    const std::byte* b;
    const void* bias;
    micro::Rows<const void> addend;
    micro::Rows<void> dst;
    /// The position along the last batch axis, which for a convolution is the group.
    Index group;
    /// For any further ones.
    const TensorPack& pack;
  };

  GemmKernelBase(Tensors tensors, const std::optional<ops::Geometry>& geometry)
      : tensors_(std::move(tensors)), geometry_(geometry) {}

  /// `scratch_words` count 32 bits.
  template <class Sum>
  void set_up_gemm(std::string_view name, const micro::GemmMicrokernel<Sum>& kernel,
                   Index scratch_words) {
    const Shape& shape = tensors_.dst.shape();
    // With its padding.
    const Index depth = tensors_.b.shape()[-1] / (kernel.panel_width * kernel.weight_bytes) *
                        kernel.elements_per_step();
    set_up({.name = text("{}/{}", name, kernel.name),
            .window = Window(shape).set(Window::X, {0, shape[-1], kernel.panel_width}),
            .cycles = static_cast<double>(tensors_.b.shape()[-1]) / (16.0 * kernel.weight_bytes),
            .scratch_bytes = scratch_words * Index{sizeof(Sum)},
            .tensors = {{Slot::Src0, tensors_.a},
                        {weights_slot, tensors_.b},
                        {bias_slot, tensors_.bias},
                        {residual_slot, tensors_.addend},
                        {Slot::Dst0, tensors_.dst}},
            .effort = {static_cast<double>(shape.elements()) * static_cast<double>(depth),
                       std::is_integral_v<Sum>}});
  }

  const Tensors& tensors() const { return tensors_; }
  /// The words that one `DepthBlock` of A takes once it is widened.
  Index widened_words(Index depth, Index depth_block) const;

  /// Computes a rectangle of one matrix.
  virtual void multiply_matrices(const Matrices& matrices, const Window& window, void* scratch,
                                 const CpuInfo& cpu) const = 0;

 private:
  void execute(const TensorPack& pack, const Window& window, const ThreadInfo& info) const final;

  Tensors tensors_;
  std::optional<ops::Geometry> geometry_;
};

}  // namespace muntin::cpu
