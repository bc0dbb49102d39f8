#include "cpu/gemm/gemm_lowp_kernel.hpp"

#include <array>

#include "cpu/gemm/pack_kernel.hpp"
#include "microkernels/reduce/code_sums.hpp"

namespace muntin::cpu {
namespace {

using Sum = std::int32_t;

template <class T>
const T* entry_or_null(const std::vector<T>& list, Index index) {
  return list.empty() ? nullptr : &list[index % std::ssize(list)];
}

/// A widened pixel whose codes are all the zero point.
std::vector<Sum> padding_of(const TensorInfo& codes) {
  const auto code = static_cast<std::uint16_t>(codes.quantization().zero_point());
  std::vector<Sum> words(codes.shape()[-1] / 2, static_cast<Sum>(code * 0x10001U));
  if (codes.shape()[-1] % 2 == 1) words.push_back(code);
  return words;
}

}  // namespace

class GemmLowpKernel::Job final : public GemmJob<Sum> {
 public:
  Job(const GemmLowpKernel& kernel, const Matrices& matrices, Sum* scratch)
      : kernel_(kernel),
        matrices_(matrices),
        codes_(kernel.tensors().a.shape()[-1]),
        scratch_(scratch + staged_sums) {
    segments = kernel.patches_ ? kernel.patches_->segments() : 1;
    depth = kernel.patches_ ? kernel.patches_->depth() : ceil_div(codes_, 2);
    b = matrices.b;
    bias = static_cast<const Sum*>(matrices.bias);
    addend = matrices.addend.as<const Sum>();
    if (kernel.tensors().dst.type() == DataType::S32) {
      c = matrices.dst.as<Sum>();
    } else {
      staging = scratch;
    }
  }

  void locate(const DepthBlock& block, micro::Rows<const Sum*> table) override {
    if (kernel_.patches_) return locate_patches(block, table);
    const Index first = 2 * block.stretch.first;
    const micro::Rows<const void> rows = matrices_.a.from(block.rows.first, 0, 1);
    const micro::Rows<Sum> wide{scratch_, widened_stride(block.stretch.count)};
    kernel_.widen_(rows.from(0, first, 1), wide,
                   {block.rows.count, std::min(2 * block.stretch.count, codes_ - first)});
    point_to_rows<Sum>(wide, block, table);
    if (kernel_.needs_row_sums() && summed_ != block.rows.first) {
      kernel_.row_sums_({rows.data, rows.stride, row_sums_.data(), 1, block.rows.count, codes_});
    }
    summed_ = block.rows.first;
  }

  void finish(micro::Rows<Sum> sums, Range rows, Range columns) override {
    if (staging == nullptr && !kernel_.needs_row_sums()) return;
    const TensorInfo& dst = kernel_.tensors().dst;
    const OutputStage& stage = kernel_.stage_;
    const Index column = (matrices_.group * dst.shape()[-1]) + columns.first;
    kernel_.requantize_(
        {.sums = sums,
         .row_sums = &row_sums_[rows.first - summed_],
         .row_factor = -kernel_.b_zero_point_,

         .dst = matrices_.dst.from(rows.first, columns.first, staging == nullptr ? sizeof(Sum) : 1),
         .extent = {rows.count, columns.count},
         .scales = entry_or_null(stage.scales, column),
         .multipliers = entry_or_null(stage.multipliers, column),
         .shifts = entry_or_null(stage.shifts, column),
         .zero_point = dst.quantization().zero_point(),
         .min = stage.min,
         .max = stage.max,
         .column_factors = entry_or_null(kernel_.column_factors_, column)});
  }

 private:
  void locate_patches(const DepthBlock& block, micro::Rows<const Sum*> table) {
    kernel_.patches_->locate(static_cast<const Sum*>(matrices_.a.data), scratch_, block, table);
    summed_ = block.rows.first;
    if (!kernel_.needs_row_sums()) return;
    if (block.segments.first == 0 && block.stretch.first == 0) row_sums_.fill(0);
    for (Index segment = 0; segment < block.segments.count; ++segment) {
      for (Index m = 0; m < block.rows.count; ++m) {
        for (const Sum pair : std::span(table[segment][m], block.stretch.count)) {
          row_sums_[m] += static_cast<std::int16_t>(pair) + (pair >> 16);
        }
      }
    }
  }

  const GemmLowpKernel& kernel_;
  const Matrices& matrices_;
  /// K, in codes rather than steps.
  Index codes_;
  Sum* scratch_;
  /// The sums of the current block's rows, the first of which is row `summed_`.
  std::array<Sum, most_block_rows> row_sums_{};
  Index summed_ = -1;
};

GemmLowpKernel::GemmLowpKernel(Isa isa, const Tensors& tensors, const TensorInfo& b,
                               OutputStage stage, const std::optional<Convolution>& convolution)
    : ProductKernel(tensors),
      kernel_(micro::select_integer_gemm(isa, tensors.dst.shape()[-2])),
      b_zero_point_(b.quantization().zero_point() - packed_code_offset(b, kernel_.weight_bytes)),
      stage_(std::move(stage)),
      requantize_(micro::select(micro::requantize_table(!stage_.multipliers.empty()), isa,
                                tensors.dst.type())
                      .function) {
  for (const std::int32_t zero_point : stage_.b_zero_points) {
    column_factors_.push_back(packed_code_offset(b, kernel_.weight_bytes) - zero_point);
  }
  if (convolution) {
    patches_.emplace(convolution->geometry, padding_of(convolution->codes), tensors.a.shape()[-1]);
    set_up_product("GemmLowpKernel", kernel_, staged_sums + patches_->scratch_words());
    return;
  }
  widen_ = micro::select(micro::widen_table(), isa, tensors.a.type()).function;
  row_sums_ = micro::select(micro::row_sums_table(), isa, tensors.a.type()).function;
  const Index depth = ceil_div(tensors.a.shape()[-1], 2);
  set_up_product("GemmLowpKernel", kernel_,
                 staged_sums + widened_words(depth, kernel_.depth_block));
}

void GemmLowpKernel::multiply_matrices(const Matrices& matrices, const Window& window,
                                       void* scratch, const CpuInfo& cpu) const {
  Job job(*this, matrices, static_cast<Sum*>(scratch));
  multiply(kernel_, job, window[Window::Y], window[Window::X], cpu);
}

}  // namespace muntin::cpu
