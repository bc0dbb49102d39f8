#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/range.hpp"
#include "microkernels/elementwise/map.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "microkernels/winograd/winograd.hpp"

namespace muntin::cpu {

/// The tile that multiplies points of this type.
template <class Point>
const auto& winograd_tile(Isa isa) {
  if constexpr (std::is_integral_v<Point>) {
    return micro::select(micro::integer_gemm_table(), isa, DataType::S16);
  } else {
    return micro::select(micro::gemm_table(), isa);
  }
}

/// Transforms filters [outputs, inputs, 9], at any strides and alignment, straight into the panels
/// of that tile: [ceil(outputs / W), points, inputs, W], with zeros beyond the outputs and in whole
/// steps. Floats in 16 bits are contiguous along the outputs. Quantized filters lose their zero
/// point.
template <class Point>
class WinogradFilterKernel final : public EngineKernel {
 public:
  WinogradFilterKernel(Isa isa, const TensorInfo& src, Index side);

  const TensorInfo& packed_info() const { return dst_; }

 private:
  /// Each tap of a few input channels, in the order of a panel.
  using Taps = std::array<std::array<Point, 256>, 9>;

  void read_taps(const std::byte* src, Range outputs, Range inputs, Taps& taps) const;
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  micro::WinogradTransform<Point> transform_;
  /// For floats in 16 bits.
  micro::Map widen_ = nullptr;
  TensorInfo src_;
  TensorInfo dst_;
  Index side_;
  Index group_;
};

}  // namespace muntin::cpu
