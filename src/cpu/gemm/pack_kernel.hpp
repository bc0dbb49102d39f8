#pragma once

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/gemm/gemm.hpp"
#include "microkernels/transpose/transpose.hpp"

namespace muntin::cpu {

/// What packing subtracts from each quantized value: in 16 bits the zero point, so that the GEMM
/// needs no row sums, and in 8 bits just enough to make it signed.
std::int32_t packed_value_offset(const TensorInfo& quantized,
                                 const micro::GemmMicrokernel<std::int32_t>& tile);

/// Rewrites matrices [..., K, N], at any strides and alignment, as the panels that the tier's GEMM
/// tile for their type reads: bytes, [..., ceil(N / W), panel], with zeros beyond N and K.
///
/// With `taps` above 1, K counts a convolution's channels and then its taps, as the weights are
/// stored, and the panels put the taps first, as `Patches` reads them.
class PackKernel final : public EngineKernel {
 public:
  PackKernel(Isa isa, const TensorInfo& src, micro::TileNeeds needs, Index taps = 1);

  const TensorInfo& packed_info() const { return dst_; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  template <class From, class To, class Convert>
  void pack_panel(const std::byte* from, Index columns, To* panel, const Convert& convert) const;
  void pack_floats(const std::byte* from, Index columns, std::byte* panel) const;
  void pack_quantized(const std::byte* from, Index columns, std::byte* panel) const;
  void append_column_sums(std::byte* panel) const;

  micro::Transpose transpose_;
  TensorInfo src_;
  TensorInfo dst_;
  DataType packed_type_;
  Index taps_;
  /// Null for floats.
  const micro::GemmMicrokernel<std::int32_t>* integer_tile_ = nullptr;
  Index width_ = 0;
  Index group_ = 1;
  /// The size of a packed element, and how many of them each tap has in a column.
  Index element_bytes_ = 0;
  Index tap_elements_ = 0;
};

}  // namespace muntin::cpu
