#pragma once

#include <cstdint>
#include <vector>

#include "cpu/gemm/kernel_base.hpp"
#include "cpu/gemm/patches.hpp"
#include "cpu/kernels/epilogue.hpp"
#include "microkernels/gemm/input.hpp"
#include "microkernels/gemm/output.hpp"

namespace muntin::cpu {

/// How S32 sums become 8-bit values. Each list has one entry per column, or else for each column of
/// each of a convolution's groups.
struct OutputStage {
  /// For the float stage.
  std::vector<float> scales;
  /// For fixed point.
  std::vector<std::int32_t> multipliers;
  std::vector<std::int32_t> shifts;
  std::int32_t min = 0;
  std::int32_t max = 0;
  /// If B has more than one, they replace that of its quantization.
  std::vector<std::int32_t> b_zero_points{};
  /// For F32 results.
  Activation activation{};
};

/// dst = stage(Σ_k a·(b − b_zero_point) + bias + addend), for raw values a and b. The caller puts
/// what A's zero point contributes, which is the same for all rows, into the bias.
///
/// With dst in F32 it is an `ops::DynamicMatMul`, whose inputs are in the slots of their numbers.
class GemmLowpKernel final : public GemmKernelBase {
 public:
  /// Then A is an image, around which all quantized values are the zero point. It comes from
  /// `ConvertInputKernel`, unless the tile reads it in place.
  struct Convolution {
    ops::Geometry geometry;
    /// The image before it was converted.
    TensorInfo quantized;
  };

  /// Whether rows of quantized values are already the words that a tile reads.
  static bool reads_in_place(const micro::GemmMicrokernel<std::int32_t>& tile,
                             const TensorInfo& quantized);

  /// Holds the `ExcessList` of clipped weights.
  static constexpr Slot excess_slot = src_slot(8);

  /// `b` is B before it was packed, and `short_sum` what it was clipped for.
  GemmLowpKernel(Isa isa, const Tensors& tensors, const TensorInfo& b, OutputStage stage,
                 const std::optional<Convolution>& convolution = {}, int short_sum = 1);

 private:
  class Job;

  bool needs_row_sums() const { return b_zero_point_ != 0 || !column_factors_.empty(); }
  Index shifted_bias_words() const {
    return a_shift_ == 0 ? 0 : round_up(tensors().dst.shape()[-1], 16);
  }

  void multiply_matrices(const Matrices& matrices, const Window& window, void* scratch,
                         const CpuInfo& cpu) const override;

  const micro::GemmMicrokernel<std::int32_t>& kernel_;
  /// K, in quantized values rather than steps.
  Index depth_;
  /// What conversion adds to each quantized value of A.
  std::int32_t a_shift_;
  /// What packing has left of B's.
  std::int32_t b_zero_point_;
  OutputStage stage_;
  /// Minus what it has left of the stage's zero points.
  std::vector<std::int32_t> column_factors_;
  std::optional<Patches<std::int32_t>> patches_;
  /// For a matrix that the tile cannot read in place.
  micro::ConvertInput convert_input_ = nullptr;
  micro::AddSegments add_segments_;
  micro::Requantize requantize_;
  Epilogue epilogue_;
};

}  // namespace muntin::cpu
