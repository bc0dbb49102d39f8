#include "cpu/gemm/gemm_lowp_kernel.hpp"

#include <array>

#include "cpu/gemm/pack_kernel.hpp"
#include "ops/dynamic_quantization.hpp"
#include "ops/elements.hpp"

namespace muntin::cpu {
namespace {

using Sum = std::int32_t;

template <class T>
const T* entry_or_null(const std::vector<T>& list, Index index) {
  if (list.empty()) return nullptr;
  return &list[index < std::ssize(list) ? index : index % std::ssize(list)];
}

/// A converted pixel whose quantized values are all the zero point.
std::vector<Sum> padding_of(const TensorInfo& quantized, const micro::GemmMicrokernel<Sum>& tile) {
  const Index channels = quantized.shape()[-1];
  const std::vector pixel(channels,
                          static_cast<std::uint8_t>(quantized.quantization().zero_point()));
  std::vector<Sum> words(tile.steps_for(channels));
  micro::select(micro::convert_input_table(tile.source), Isa::Portable, quantized.type())
      .function({pixel.data()}, {words.data()}, {1, channels}, std::ssize(words));
  return words;
}

}  // namespace

class GemmLowpKernel::Job final : public GemmJob<Sum> {
 public:
  Job(const GemmLowpKernel& kernel, const Matrices& matrices, Range columns, Sum* scratch)
      : kernel_(kernel), matrices_(matrices), scratch_(scratch + staged_sums) {
    segments = kernel.patches_ ? kernel.patches_->segments() : 1;
    depth = kernel.patches_ ? kernel.patches_->depth() : kernel.kernel_.steps_for(kernel.depth_);
    b = matrices.b;
    if (const auto* list = source<std::byte>(matrices.pack, excess_slot))
      excess = {list, matrices.group * kernel.tensors().b.shape()[-2]};
    if (kernel.tensors().dst.type() == DataType::F32) {
      read_dequantization();
    } else {
      bias = static_cast<const Sum*>(matrices.bias);
      addend = matrices.addend.as<const Sum>();
    }
    if (kernel.a_shift_ != 0) take_shift_off_bias(columns);
    if (kernel.tensors().dst.type() == DataType::S32) {
      c = matrices.dst.as<Sum>();
    } else {
      staging = scratch;
    }
    const OutputStage& stage = kernel.stage_;
    const TensorInfo& dst = kernel.tensors().dst;
    if (kernel.kernel_.requantizes && element_size(dst.type()) == 1 && stage.multipliers.empty() &&
        !kernel.needs_row_sums()) {
      bytes = {matrices.dst.as<std::uint8_t>(),
               entry_or_null(stage.scales, matrices.group * dst.shape()[-1]),
               dst.quantization().zero_point(), stage.min, stage.max};
    }
  }

  void locate(const DepthBlock& block, micro::Rows<const Sum*> table) override {
    if (kernel_.patches_) {
      kernel_.patches_->locate(static_cast<const Sum*>(matrices_.a.data), kernel_.ring(), scratch_,
                               block, table);
    } else {
      point_to_rows(words_of(block), block, table);
    }
    summed_ = block.rows.first;
    if (!kernel_.needs_row_sums()) return;
    if (block.segments.first == 0 && block.stretch.first == 0) {
      row_sums_.fill(static_cast<Sum>(-kernel_.a_shift_ * kernel_.depth_));
    }
    kernel_.add_segments_(table, {block.rows.count, block.segments.count}, block.stretch.count,
                          row_sums_.data());
  }

  void finish(micro::Rows<Sum> sums, Range rows, Range columns) override {
    if (staging == nullptr && !kernel_.needs_row_sums()) return;
    const TensorInfo& dst = kernel_.tensors().dst;
    const OutputStage& stage = kernel_.stage_;
    const Index column = (matrices_.group * dst.shape()[-1]) + columns.first;
    const micro::Rows<void> results =
        matrices_.dst.from(rows.first, columns.first, element_size(dst.type()));
    kernel_.requantize_({.sums = sums,
                         .row_sums = &row_sums_[rows.first - summed_],
                         .row_factor = -kernel_.b_zero_point_,
                         .dst = results,
                         .extent = {rows.count, columns.count},
                         .scales = entry_or_null(stage.scales, column),
                         .multipliers = entry_or_null(stage.multipliers, column),
                         .shifts = entry_or_null(stage.shifts, column),
                         .zero_point = dst.quantization().zero_point(),
                         .min = stage.min,
                         .max = stage.max,
                         .column_factors = entry_or_null(kernel_.column_factors_, column),
                         .dequantization = dequantization_.from(rows.first, columns.first)});
    kernel_.epilogue_.apply(results.as<float>(), {rows.count, columns.count});
  }

 private:
  void read_dequantization() {
    using ops::DynamicMatMul;
    const TensorPack& pack = matrices_.pack;
    const ConstTensorView& zero_points =
        *pack.get_const_tensor(src_slot(DynamicMatMul::data_zero_point));
    const Index stride = zero_points.info().elements() > 1 ? 1 : 0;
    dequantization_ = {.scales = {source(pack, src_slot(DynamicMatMul::data_scale)), stride},
                       .zero_points = {data_of<std::uint8_t>(zero_points), stride},
                       .weight_scales = {source(pack, src_slot(DynamicMatMul::weight_scales))},
                       .weight_sums = {source<Sum>(pack, src_slot(DynamicMatMul::weight_sums))},
                       .bias = {static_cast<const float*>(matrices_.bias)},
                       .addend = matrices_.addend.as<const float>(),
                       .zero_points_are_signed = zero_points.type() == DataType::S8};
  }

  /// The tile's sums are too large by the shift times each column's sum.
  void take_shift_off_bias(Range columns) {
    const Index width = kernel_.kernel_.panel_width;
    const Index panel_bytes = kernel_.kernel_.panel_bytes(segments * depth);
    const Index shift = kernel_.a_shift_;
    for (Index first = columns.first; first < columns.end(); first += width) {
      const Sum* sums =
          reinterpret_cast<const Sum*>(b + ((first / width + 1) * panel_bytes)) - width;
      for (Index n = first; n < std::min(first + width, columns.end()); ++n) {
        scratch_[n] = static_cast<Sum>((bias != nullptr ? bias[n] : 0) - (shift * sums[n - first]));
      }
    }
    bias = std::exchange(scratch_, scratch_ + kernel_.shifted_bias_words());
  }

  /// A matrix's block, from its first row and step on.
  micro::Rows<const Sum> words_of(const DepthBlock& block) const {
    const Index per_step = kernel_.kernel_.elements_per_step();
    const Index first = per_step * block.stretch.first;
    const micro::Rows<const void> rows = matrices_.a.from(block.rows.first, first, 1);
    if (kernel_.convert_input_ == nullptr)
      return {static_cast<const Sum*>(rows.data), rows.stride / per_step};
    // Short rows stay adjacent, so that they can be converted as one.
    const Index count = block.stretch.count;
    const micro::Rows<Sum> words{scratch_, count < 256 ? count : widened_stride(count)};
    const Index quantized = std::min(per_step * count, kernel_.depth_ - first);
    kernel_.convert_input_(rows, words, {block.rows.count, quantized}, count);
    return words;
  }

  const GemmLowpKernel& kernel_;
  const Matrices& matrices_;
  Sum* scratch_;
  /// The sums of the raw values in the current block's rows, the first of which is row `summed_`.
  std::array<Sum, most_block_rows> row_sums_{};
  Index summed_ = -1;
  micro::Dequantization dequantization_;
};

bool GemmLowpKernel::reads_in_place(const micro::GemmMicrokernel<Sum>& tile,
                                    const TensorInfo& quantized) {
  return storage_type(quantized.type()) == tile.source && quantized.shape()[-1] % tile.group == 0 &&
         quantized.strides()[-2] % tile.elements_per_step() == 0;
}

GemmLowpKernel::GemmLowpKernel(Isa isa, const Tensors& tensors, const TensorInfo& b,
                               OutputStage stage, const std::optional<Convolution>& convolution,
                               int short_sum)
    : GemmKernelBase(tensors, convolution ? std::optional(convolution->geometry) : std::nullopt),
      kernel_(micro::select_integer_gemm(isa, {tensors.dst.shape()[-2], short_sum})),
      depth_(convolution ? b.shape()[-2] : tensors.a.shape()[-1]),
      a_shift_(micro::sign_shift((convolution ? convolution->quantized : tensors.a).type(),
                                 kernel_.source)),
      b_zero_point_(b.quantization().zero_point() - packed_value_offset(b, kernel_)),
      stage_(std::move(stage)),
      add_segments_(micro::select(micro::add_segments_table(), isa, kernel_.source).function),
      requantize_(micro::select(micro::requantize_table(!stage_.multipliers.empty()), isa,
                                tensors.dst.type())
                      .function),
      epilogue_(isa, stage_.activation) {
  for (const std::int32_t zero_point : stage_.b_zero_points) {
    column_factors_.push_back(packed_value_offset(b, kernel_) - zero_point);
  }
  Index words = staged_sums + shifted_bias_words();
  if (convolution) {
    const Index pitch =
        tensors.a.strides()[-2] * element_size(tensors.a.type()) / Index{sizeof(Sum)};
    patches_.emplace(convolution->geometry, padding_of(convolution->quantized, kernel_), pitch);
    words += patches_->scratch_words();
  } else if (!reads_in_place(kernel_, tensors.a)) {
    convert_input_ =
        micro::select(micro::convert_input_table(kernel_.source), isa, tensors.a.type()).function;
    words += widened_words(kernel_.steps_for(depth_), kernel_.depth_block);
  }
  set_up_gemm("GemmLowpKernel", kernel_, words);
}

void GemmLowpKernel::multiply_matrices(const Matrices& matrices, const Window& window,
                                       void* scratch, const CpuInfo& cpu) const {
  Job job(*this, matrices, window[Window::X], static_cast<Sum*>(scratch));
  multiply(kernel_, job, window[Window::Y], window[Window::X], cpu);
}

}  // namespace muntin::cpu
