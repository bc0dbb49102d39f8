#include "cpu/attention/attention_kernel.hpp"

#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "cpu/attention/matrix_offset.hpp"
#include "cpu/gemm/kernel_base.hpp"

namespace muntin::cpu {
namespace {

using micro::Rows;
using ops::Attention;

/// No tile is higher.
constexpr Index most_block_queries = 48;
constexpr Index floats_in_line = memory_alignment / sizeof(float);
/// With fewer queries, packing the keys and values costs more than the tile gains.
constexpr Index queries_worth_packing = 8;

/// Beside a score above `seen_score`, one that a mask has lowered to `hidden_score` weighs nothing.
constexpr float hidden_score = -1e30F;
constexpr float seen_score = -1e20F;

/// It has no early exit, so that the compiler vectorises it.
template <class Predicate>
bool holds_for_all(const float* values, Index count, const Predicate& holds) {
  int exceptions = 0;
  for (Index i = 0; i < count; ++i) exceptions |= static_cast<int>(!holds(values[i]));
  return exceptions == 0;
}

/// How many of its first keys a row of a mask does not hide, or `least` if that is more.
Index unhidden_keys(const float* row, Index least, Index keys) {
  constexpr Index run = 32;
  const auto hides = [](float term) { return term <= hidden_score; };
  while (keys - run >= least && holds_for_all(row + keys - run, run, hides)) keys -= run;
  return keys;
}

}  // namespace

/// One position of the batch axes, with its keys and values packed in a thread's scratch.
class AttentionKernel::Head {
 public:
  Head(const AttentionKernel& kernel, const TensorPack& tensors, Index position, float* scratch)
      : kernel_(kernel),
        scores_{scratch + kernel.packed_keys_ + kernel.packed_values_, kernel.scores_stride_},
        rounded_{scores_[std::min(kernel.block_rows_, kernel.dst_.shape()[-2])],
                 kernel.rounded_stride_},
        scale_(*source(tensors, src_slot(Attention::scale))) {
    const Shape batch = batch_of(kernel.dst_);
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
    keys_ = matrix(Attention::keys);
    values_ = matrix(Attention::values);
    mask_ = matrix(Attention::mask);
    fills_ = matrix(Attention::fills);
    dst_ = {destination(tensors) + matrix_offset(kernel.dst_, batch, position),
            kernel.dst_.strides()[-2]};
    const auto* diagonals = source<Index>(tensors, src_slot(Attention::diagonal));
    diagonal_ = diagonals != nullptr ? diagonals[offset(Attention::diagonal)] : kernel.keys_;

    if (kernel.packs_) {
      pack_keys_and_values(scratch);
    } else if (const Index step = kernel.inputs_[Attention::keys].strides()[-1]; step != 1) {
      keys_.stride = step;
    }
  }

  void attend(Range rows) {
    const Index visible = std::max<Index>(visible_keys(rows.end() - 1), 1);
    Index keys = keys_that_count(rows, visible);
    score(rows, keys);
    const auto is_seen = [](float maximum) { return maximum > seen_score; };
    if (keys < visible && !holds_for_all(maxima_.data(), rows.count, is_seen)) {
      // A row that is hidden throughout may weigh all keys alike.
      keys = visible;
      score(rows, keys);
    }
    weigh({rows.count, keys});
    multiply({.a = scores_,
              .b = values_,
              .c = dst_.from(rows.first, 0),
              .extent = {rows.count, kernel_.width_},
              .depth = keys},
             kernel_.unpacked_sums_);
  }

 private:
  /// c = a·b + addend. If b is packed, each of its rows is a panel. Otherwise there is no addend.
  struct Gemm {
    Rows<const float> a;
    Rows<const float> b;
    Rows<const float> addend{};
    Rows<float> c;
    micro::Extent extent;
    Index depth;
  };

  void pack_keys_and_values(float* scratch) {
    const Index width = kernel_.tile_.panel_width;
    const Rows<float> keys{scratch, kernel_.tile_.steps_for(kernel_.depth_) * width};
    const Rows<float> values{scratch + kernel_.packed_keys_,
                             kernel_.tile_.steps_for(kernel_.keys_) * width};
    pack(std::exchange(keys_, keys), kernel_.inputs_[Attention::keys], keys);
    pack(std::exchange(values_, values), kernel_.inputs_[Attention::values], values);
    // Any other scale could take the keys out of range, and waits for the scores.
    if (kernel_.round_ != nullptr || std::abs(scale_) > 1 || std::abs(scale_) < 0x1p-16F) return;
    const float scale = std::exchange(scale_, 1.0F);
    for (float& key : std::span(keys.data, ceil_div(kernel_.keys_, width) * keys.stride))
      key *= scale;
  }

  /// A NaN, or a key large enough to undo a mask, counts even where it is hidden.
  bool may_skip_keys() {
    if (!may_skip_keys_) {
      const Index width = kernel_.tile_.panel_width;
      const auto is_moderate = [](float value) { return std::abs(value) < 1e12F; };
      may_skip_keys_ =
          holds_for_all(keys_.data, ceil_div(kernel_.keys_, width) * keys_.stride, is_moderate) &&
          holds_for_all(values_.data, ceil_div(kernel_.width_, width) * values_.stride,
                        is_moderate);
    }
    return *may_skip_keys_;
  }

  /// The first of `keys`, without those that are hidden from all these queries.
  Index keys_that_count(Range rows, Index keys) {
    const Rows<const float> hiding = fills_.data != nullptr ? fills_ : mask_;
    if (hiding.data == nullptr || !kernel_.packs_ || kernel_.round_ != nullptr) return keys;
    // The last query tends to see the most, and then the others are hardly read.
    Index count = 1;
    for (Index m = rows.end() - 1; m >= rows.first && count < keys; --m) {
      count = unhidden_keys(hiding[m], count, keys);
    }
    return count < keys && may_skip_keys() ? count : keys;
  }

  /// Scales, fills and masks a row of products.
  void finish_scores(float* scores, Index query, Index keys) const {
    const float scale = scale_;
    if (scale != 1) {
      for (Index n = 0; n < keys; ++n) scores[n] *= scale;
    }
    if (const float* fills = fills_.from(query, 0).data) {
      for (Index n = 0; n < keys; ++n) {
        const float score = scores[n];
        scores[n] = fills[n] != 0 ? fills[n] : score;
      }
    }
    if (const float* mask = mask_.from(query, 0).data) {
      for (Index n = 0; n < keys; ++n) scores[n] += mask[n];
    }
  }

  /// Sets the scores, and each row's maximum.
  void score(Range rows, Index keys) {
    const bool tile_finishes = kernel_.packs_ && scale_ == 1 && fills_.data == nullptr;
    multiply({.a = queries_.from(rows.first, 0),
              .b = keys_,
              .addend = tile_finishes ? mask_.from(rows.first, 0) : Rows<const float>(),
              .c = scores_,
              .extent = {rows.count, keys},
              .depth = kernel_.depth_},
             kernel_.unpacked_scores_);
    for (Index m = 0; m < rows.count; ++m) {
      if (!tile_finishes) finish_scores(scores_[m], rows.first + m, keys);
      std::fill(scores_[m] + std::min(visible_keys(rows.first + m), keys), scores_[m] + keys,
                -std::numeric_limits<float>::infinity());
    }
    kernel_.row_max_({scores_.data, scores_.stride, maxima_.data(), 1, rows.count, keys});
  }

  Index visible_keys(Index query) const {
    return Attention::visible_keys(query, diagonal_, kernel_.keys_);
  }

  /// One panel in BF16, from its rows or else from its columns.
  void pack_rounded(Rows<const float> lines, bool are_rows, micro::Extent extent,
                    float* panel) const {
    const micro::GemmMicrokernel<float>& tile = kernel_.tile_;
    if (are_rows) {
      const Rows<float> columns = rounded_.from(tile.panel_width, 0);
      kernel_.transpose_(std::exchange(lines, columns), columns, extent);
    }
    const Index steps = tile.steps_for(extent.rows);
    const Index per_group = tile.steps_for(1);
    kernel_.round_(lines, rounded_, {extent.columns, extent.rows}, steps);
    kernel_.transpose_groups_({rounded_.data, rounded_.stride / per_group},
                              {panel, tile.panel_width}, {extent.columns, steps / per_group});
  }

  void pack(Rows<const float> matrix, const TensorInfo& info, Rows<float> panels) const {
    const Index width = kernel_.tile_.panel_width;
    const Index depth = info.shape()[-2];
    const Index step = info.strides()[-1];
    for (Index first = 0; first < info.shape()[-1]; first += width) {
      const Index columns = std::min(width, info.shape()[-1] - first);
      const Rows<float> panel{panels[first / width], width};
      if (columns < width) std::fill_n(panel.data, panels.stride, 0.0F);
      if (kernel_.round_ != nullptr) {
        pack_rounded({matrix.data + (first * step), step == 1 ? matrix.stride : step}, step == 1,
                     {depth, columns}, panel.data);
      } else if (step == 1) {
        for (Index k = 0; k < depth; ++k) std::copy_n(matrix[k] + first, columns, panel[k]);
      } else {
        kernel_.transpose_({matrix.data + (first * step), step}, panel, {columns, depth});
      }
    }
  }

  void multiply(const Gemm& gemm, micro::UnpackedGemm unpacked) const {
    if (!kernel_.packs_) return unpacked({gemm.a, gemm.b, gemm.c, gemm.extent, gemm.depth});
    const micro::GemmMicrokernel<float>& tile = kernel_.tile_;
    std::array<const float*, most_block_queries> rows;
    const Index steps = tile.steps_for(gemm.depth);
    if (kernel_.round_ != nullptr)
      kernel_.round_(gemm.a, rounded_, {gemm.extent.rows, gemm.depth}, steps);
    for (Index m = 0; m < gemm.extent.rows; ++m)
      rows[m] = kernel_.round_ != nullptr ? rounded_[m] : gemm.a[m];
    for (Index m = 0; m < gemm.extent.rows; m += tile.rows) {
      const auto* panels = reinterpret_cast<const std::byte*>(gemm.b.data);
      tile.function({.a = {&rows[m], 0},
                     .segments = 1,
                     .depth = steps,
                     .b = {panels, gemm.b.stride * Index{sizeof(float)}},
                     .addend = gemm.addend.from(m, 0),
                     .c = gemm.c.from(m, 0),
                     .extent = {std::min(tile.rows, gemm.extent.rows - m), gemm.extent.columns},
                     .upcoming = panels});
    }
  }

  /// Turns scores into weights, in place.
  void weigh(micro::Extent extent) const {
    const auto row = [&](Index m) { return std::span(scores_[m], extent.columns); };
    std::array<bool, most_block_queries> is_masked;
    for (Index m = 0; m < extent.rows; ++m) {
      is_masked[m] = kernel_.guard_ == Attention::Guard::Masked &&
                     maxima_[m] <= std::numeric_limits<float>::lowest() &&
                     std::ranges::none_of(row(m), [](float score) { return std::isnan(score); });
    }
    kernel_.softmax_({.src = scores_.data,
                      .src_stride = scores_.stride,
                      .max = maxima_.data(),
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
  Rows<float> scores_;
  /// For BF16: room for a block's rows, or for a panel's columns twice over.
  Rows<float> rounded_;
  /// What the scores have yet to be multiplied by.
  float scale_;
  Rows<const float> queries_;
  Rows<const float> keys_;
  Rows<const float> values_;
  Rows<const float> mask_;
  Rows<const float> fills_;
  Rows<float> dst_;
  Index diagonal_;
  std::optional<bool> may_skip_keys_;
  std::array<float, most_block_queries> maxima_;
};

AttentionKernel::AttentionKernel(Isa isa, Attention::Guard guard, const Inputs& inputs,
                                 const TensorInfo& dst, Precision precision)
    : tile_(precision == Precision::BF16 ? micro::select_float_gemm(isa, DataType::BF16, precision)
                                         : micro::select(micro::gemm_table(), isa)),
      unpacked_scores_(
          micro::select(micro::unpacked_gemm_table(inputs[Attention::keys].strides()[-1] != 1), isa)
              .function),
      unpacked_sums_(micro::select(micro::unpacked_gemm_table(false), isa).function),
      transpose_(micro::select(micro::transpose_table(), isa, DataType::U32).function),
      row_max_(micro::select(micro::row_max_table(), isa).function),
      softmax_(micro::select(micro::softmax_table(false), isa).function),
      guard_(guard),
      inputs_(inputs),
      dst_(dst),
      depth_(inputs[Attention::keys].shape()[-2]),
      keys_(inputs[Attention::keys].shape()[-1]),
      width_(dst.shape()[-1]),
      packs_(dst.shape()[-2] >= queries_worth_packing),
      packed_keys_(packs_ ? round_up(tile_.steps_for(depth_) * round_up(keys_, tile_.panel_width),
                                     floats_in_line)
                          : 0),
      packed_values_(packs_ ? round_up(tile_.steps_for(keys_) * round_up(width_, tile_.panel_width),
                                       floats_in_line)
                            : 0),
      scores_stride_(widened_stride(keys_)) {
  const Index rows_in_l1 = CpuInfo::host().l1_bytes / 2 / (scores_stride_ * Index{sizeof(float)});
  block_rows_ = std::clamp(rows_in_l1, tile_.rows, most_block_queries) / tile_.rows * tile_.rows;
  blocks_ = ceil_div(dst.shape()[-2], block_rows_);

  std::vector<Expectation> tensors{{Slot::Dst0, dst}};
  for (int i = 0; i < std::ssize(inputs); ++i) tensors.emplace_back(src_slot(i), inputs[i]);
  const Index rows = std::min(block_rows_, dst.shape()[-2]);
  if (tile_.source == DataType::BF16) {
    round_ = micro::select(micro::convert_input_table(DataType::BF16), isa).function;
    transpose_groups_ = micro::select(micro::transpose_table(), isa,
                                      tile_.group == 2 ? DataType::U32 : DataType::U64)
                            .function;
    rounded_stride_ = widened_stride(std::max(keys_, depth_));
  }
  const Index rounded = std::max(rows, 2 * tile_.panel_width) * rounded_stride_;
  const double cycles_per_score = 1 + (static_cast<double>(depth_ + width_) / 16);
  set_up({.name = text("AttentionKernel/{}", tile_.name),
          .window = Window({batch_of(dst).elements() * blocks_}),
          .cycles = static_cast<double>(rows) * static_cast<double>(keys_) * cycles_per_score,
          .scratch_bytes = (packed_keys_ + packed_values_ + (rows * scores_stride_) + rounded) *
                           Index{sizeof(float)},
          .tensors = std::move(tensors),
          .effort = {static_cast<double>(dst.elements()) /
                     static_cast<double>(std::max<Index>(width_, 1)) *
                     static_cast<double>(keys_ * (depth_ + width_))}});
}

void AttentionKernel::execute(const TensorPack& tensors, const Window& window,
                              const ThreadInfo& info) const {
  const Index end = window[Window::X].end;
  for (Index block = window[Window::X].start; block < end;) {
    Head head(*this, tensors, block / blocks_, scratch<float>(tensors, info));
    do {
      const Index first = block % blocks_ * block_rows_;
      head.attend({first, std::min(block_rows_, dst_.shape()[-2] - first)});
    } while (++block < end && block % blocks_ != 0);
  }
}

}  // namespace muntin::cpu
