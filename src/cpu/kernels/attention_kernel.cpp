#include "cpu/kernels/attention_kernel.hpp"

#include <cmath>
#include <limits>
#include <span>

#include "cpu/gemm/kernel_base.hpp"

namespace muntin::cpu {
namespace {

using micro::Rows;
using ops::Attention;

/// No tile is higher.
constexpr Index most_block_queries = 48;
constexpr Index floats_in_line = memory_alignment / sizeof(float);

/// Where the matrix of a broadcast tensor starts, for a position of the batch axes.
Index matrix_offset(const TensorInfo& info, const Shape& batch, Index position) {
  Index offset = 0;
  for (int axis = -1; axis >= 2 - info.rank(); position /= batch[axis--]) {
    if (info.shape()[axis - 2] > 1) offset += position % batch[axis] * info.strides()[axis - 2];
  }
  return offset;
}

}  // namespace

/// One position of the batch axes, with its keys and values packed in a thread's scratch.
class AttentionKernel::Head {
 public:
  Head(const AttentionKernel& kernel, const TensorPack& tensors, Index position, float* scratch)
      : kernel_(kernel),
        keys_{scratch, kernel.depth_ * kernel.tile_.panel_width},
        values_{scratch + kernel.packed_keys_, kernel.keys_ * kernel.tile_.panel_width},
        scores_{values_.data + kernel.packed_values_, kernel.scores_stride_} {
    const Shape batch = subshape(kernel.dst_.shape(), 0, kernel.dst_.rank() - 2);
    const auto offset = [&](int input) {
      return matrix_offset(kernel.inputs_[input], batch, position);
    };
    const auto matrix = [&](int input) -> Rows<const float> {
      const TensorInfo& info = kernel.inputs_[input];
      if (info.empty()) return {};
      return {source(tensors, src_slot(input)) + offset(input),
              info.shape()[-2] == 1 ? 0 : info.strides()[-2]};
    };
    queries_ = matrix(Attention::queries);
    mask_ = matrix(Attention::mask);
    dst_ = {destination(tensors) + matrix_offset(kernel.dst_, batch, position),
            kernel.dst_.strides()[-2]};
    const auto* diagonals = source<Index>(tensors, src_slot(Attention::diagonal));
    diagonal_ = diagonals != nullptr ? diagonals[offset(Attention::diagonal)] : kernel.keys_;

    pack(matrix(Attention::keys), kernel.inputs_[Attention::keys], keys_);
    pack(matrix(Attention::values), kernel.inputs_[Attention::values], values_);
    const float scale = *source(tensors, src_slot(Attention::scale));
    const Index panels = ceil_div(kernel.keys_, kernel.tile_.panel_width);
    for (float& key : std::span(keys_.data, panels * keys_.stride)) key *= scale;
  }

  void attend(Range rows) const {
    const Index keys = std::max<Index>(visible_keys(rows.end() - 1), 1);
    multiply({.a = queries_.from(rows.first, 0),
              .b = keys_,
              .addend = mask_.from(rows.first, 0),
              .c = scores_,
              .extent = {rows.count, keys},
              .depth = kernel_.depth_});
    for (Index m = 0; m < rows.count; ++m) {
      std::fill(scores_[m] + visible_keys(rows.first + m), scores_[m] + keys,
                -std::numeric_limits<float>::infinity());
    }
    weigh({rows.count, keys});
    multiply({.a = scores_,
              .b = values_,
              .c = dst_.from(rows.first, 0),
              .extent = {rows.count, kernel_.width_},
              .depth = keys});
  }

 private:
  /// c = a·b + addend, where each row of b is a panel.
  struct PanelGemm {
    Rows<const float> a;
    Rows<const float> b;
    Rows<const float> addend{};
    Rows<float> c;
    micro::Extent extent;
    Index depth;
  };

  Index visible_keys(Index query) const {
    return Attention::visible_keys(query, diagonal_, kernel_.keys_);
  }

  void pack(Rows<const float> matrix, const TensorInfo& info, Rows<float> panels) const {
    const Index width = kernel_.tile_.panel_width;
    const Index depth = info.shape()[-2];
    const Index step = info.strides()[-1];
    for (Index first = 0; first < info.shape()[-1]; first += width) {
      const Index columns = std::min(width, info.shape()[-1] - first);
      const Rows<float> panel{panels[first / width], width};
      if (columns < width) std::fill_n(panel.data, panels.stride, 0.0F);
      if (step == 1) {
        for (Index k = 0; k < depth; ++k) std::copy_n(matrix[k] + first, columns, panel[k]);
      } else {
        kernel_.transpose_({matrix.data + (first * step), step}, panel, {columns, depth});
      }
    }
  }

  void multiply(const PanelGemm& gemm) const {
    const micro::GemmMicrokernel<float>& tile = kernel_.tile_;
    std::array<const float*, most_block_queries> rows;
    for (Index m = 0; m < gemm.extent.rows; ++m) rows[m] = gemm.a[m];
    for (Index m = 0; m < gemm.extent.rows; m += tile.rows) {
      const auto* panels = reinterpret_cast<const std::byte*>(gemm.b.data);
      tile.function({.a = {&rows[m], 0},
                     .segments = 1,
                     .depth = gemm.depth,
                     .b = {panels, gemm.b.stride * Index{sizeof(float)}},
                     .addend = gemm.addend.from(m, 0),
                     .c = gemm.c.from(m, 0),
                     .extent = {std::min(tile.rows, gemm.extent.rows - m), gemm.extent.columns},
                     .upcoming = panels});
    }
  }

  /// Turns scores into weights, in place.
  void weigh(micro::Extent extent) const {
    std::array<float, most_block_queries> maxima;
    kernel_.row_max_({scores_.data, scores_.stride, maxima.data(), 1, extent.rows, extent.columns});
    const auto row = [&](Index m) { return std::span(scores_[m], extent.columns); };
    std::array<bool, most_block_queries> is_masked;
    for (Index m = 0; m < extent.rows; ++m) {
      is_masked[m] = kernel_.guard_ == Attention::Guard::Masked &&
                     maxima[m] <= std::numeric_limits<float>::lowest() &&
                     std::ranges::none_of(row(m), [](float score) { return std::isnan(score); });
    }
    kernel_.softmax_({.src = scores_.data,
                      .src_stride = scores_.stride,
                      .max = maxima.data(),
                      .dst = scores_.data,
                      .dst_stride = scores_.stride,
                      .rows = extent.rows,
                      .columns = extent.columns});
    for (Index m = 0; m < extent.rows; ++m) {
      // Through their sum, one NaN reaches all weights.
      const bool is_lost = kernel_.guard_ == Attention::Guard::NotANumber && std::isnan(row(m)[0]);
      if (is_masked[m] || is_lost) std::ranges::fill(row(m), 0.0F);
    }
  }

  const AttentionKernel& kernel_;
  Rows<float> keys_;
  Rows<float> values_;
  Rows<float> scores_;
  Rows<const float> queries_;
  Rows<const float> mask_;
  Rows<float> dst_;
  Index diagonal_;
};

AttentionKernel::AttentionKernel(Isa isa, Attention::Guard guard, const Inputs& inputs,
                                 const TensorInfo& dst)
    : tile_(micro::select(micro::gemm_table(), isa)),
      transpose_(micro::select(micro::transpose_table(), isa, DataType::U32).function),
      row_max_(micro::select(micro::row_max_table(), isa).function),
      softmax_(micro::select(micro::softmax_table(false), isa).function),
      guard_(guard),
      inputs_(inputs),
      dst_(dst),
      depth_(inputs[Attention::keys].shape()[-2]),
      keys_(inputs[Attention::keys].shape()[-1]),
      width_(dst.shape()[-1]),
      packed_keys_(round_up(depth_ * round_up(keys_, tile_.panel_width), floats_in_line)),
      packed_values_(round_up(keys_ * round_up(width_, tile_.panel_width), floats_in_line)),
      scores_stride_(widened_stride(keys_)) {
  const Index rows_in_l1 = CpuInfo::host().l1_bytes / 2 / (scores_stride_ * Index{sizeof(float)});
  block_rows_ = std::clamp(rows_in_l1, tile_.rows, most_block_queries) / tile_.rows * tile_.rows;
  blocks_ = ceil_div(dst.shape()[-2], block_rows_);

  std::vector<Expectation> tensors{{Slot::Dst0, dst}};
  for (int i = 0; i < std::ssize(inputs); ++i) tensors.emplace_back(src_slot(i), inputs[i]);
  const Index rows = std::min(block_rows_, dst.shape()[-2]);
  const double cycles_per_score = 1 + (static_cast<double>(depth_ + width_) / 16);
  set_up({.name = text("AttentionKernel/{}", tile_.name),
          .window = Window({subshape(dst.shape(), 0, dst.rank() - 2).elements() * blocks_}),
          .cycles = static_cast<double>(rows) * static_cast<double>(keys_) * cycles_per_score,
          .scratch_bytes =
              (packed_keys_ + packed_values_ + (rows * scores_stride_)) * Index{sizeof(float)},
          .tensors = std::move(tensors),
          .effort = {static_cast<double>(dst.elements()) /
                     static_cast<double>(std::max<Index>(width_, 1)) *
                     static_cast<double>(keys_ * (depth_ + width_))}});
}

void AttentionKernel::execute(const TensorPack& tensors, const Window& window,
                              const ThreadInfo& info) const {
  const Index end = window[Window::X].end;
  for (Index block = window[Window::X].start; block < end;) {
    const Head head(*this, tensors, block / blocks_, scratch<float>(tensors, info));
    do {
      const Index first = block % blocks_ * block_rows_;
      head.attend({first, std::min(block_rows_, dst_.shape()[-2] - first)});
    } while (++block < end && block % blocks_ != 0);
  }
}

}  // namespace muntin::cpu
