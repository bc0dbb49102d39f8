#include "cpu/attention/token_kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "cpu/attention/matrix_offset.hpp"
#include "cpu/kernels/range.hpp"

namespace muntin::cpu {
namespace {

using micro::KeyRun;
using micro::WeightedSum;
using ops::Attention;
using ops::CachedAttention;

constexpr float no_score = -std::numeric_limits<float>::infinity();

/// A head's rows, from `first` on.
micro::Rows<const void> rows_of_head(const ConstTensorView& tensor, Index head, Index first) {
  const TensorInfo& info = tensor.info();
  return micro::Rows<const void>{tensor.data(), info.strides()[-2]}.from(
      first, matrix_offset(info, batch_of(info), head), element_size(info.type()));
}

}  // namespace

TokenAttentionKernel::TokenAttentionKernel(Isa isa, const std::vector<TensorInfo>& inputs)
    : batch_(batch_of(inputs[Attention::queries])),
      group_(batch_.elements() / batch_of(inputs[Attention::keys]).elements()),
      sums_({parts, batch_.elements(), WeightedSum::size + inputs[Attention::values].shape()[-1]},
            DataType::F32),
      attend_f32_(micro::select(micro::attend_table(), isa).function),
      attend_f16_(micro::select(micro::attend_table(), isa, DataType::F16).function) {
  const TensorInfo& keys = inputs[Attention::keys];
  const TensorInfo& past = inputs[CachedAttention::past_keys];
  const Index length = keys.shape()[-2] + (past.empty() ? 0 : past.shape()[-2]);
  const auto per_key = static_cast<double>(group_ * (keys.shape()[-1] + sums_.shape()[2]));
  // A past is going to grow.
  const Index expected = past.empty() ? length : std::max<Index>(length, 512);
  const Index heads = batch_.elements() / group_;
  set_up({.name = text(
              "TokenAttentionKernel/{}",
              micro::select(micro::attend_table(), isa, (past.empty() ? keys : past).type()).name),
          .window = Window(Shape{heads * parts}),
          .cycles = per_key * static_cast<double>(expected) / (8 * parts),
          .tensors = {{Slot::Src0, inputs[Attention::queries]}, {Slot::Dst0, sums_}},
          .effort = {per_key * static_cast<double>(heads * length)}});
}

void TokenAttentionKernel::attend(const TensorPack& tensors, bool is_past, Index head,
                                  Index part) const {
  const auto input = [&](int index) { return tensors.get_const_tensor(src_slot(index)); };
  const ConstTensorView* past = input(CachedAttention::past_keys);
  const Index past_length = past != nullptr ? past->shape()[-2] : 0;
  const Index length = past_length + input(Attention::keys)->shape()[-2];
  const Index first = std::max(length * part / parts, is_past ? 0 : past_length);
  const Index end = std::min(length * (part + 1) / parts, is_past ? past_length : length);
  if (first >= end) return;

  const ConstTensorView& keys = is_past ? *past : *input(Attention::keys);
  const ConstTensorView& values =
      *input(is_past ? CachedAttention::past_values : Attention::values);
  const Index row = is_past ? first : first - past_length;
  const auto terms = [&](int index, Index query) -> KeyRun::Terms {
    const ConstTensorView* tensor = input(index);
    if (tensor == nullptr) return {};
    const Index step = tensor->info().rank() > 0 && tensor->shape()[-1] > 1 ? 1 : 0;
    return {data_of<float>(*tensor) + matrix_offset(tensor->info(), batch_, query) + (first * step),
            step};
  };
  KeyRun run{.keys = rows_of_head(keys, head, row),
             .values = rows_of_head(values, head, row),
             .depth = keys.shape()[-1],
             .width = values.shape()[-1]};
  if (const float* scale = source(tensors, src_slot(Attention::scale))) run.scale = *scale;
  for_each_piece(
      {head * group_, group_}, even_piece(group_, KeyRun::most_queries), [&](Range queries) {
        run.queries = micro::Rows<const float>{source(tensors), run.depth}.from(queries.first, 0);
        run.sums = micro::Rows<float>{destination(tensors), sums_.strides()[1]}.from(
            queries.first, part * sums_.strides()[0]);
        run.extent = {queries.count, end - first};
        for (Index m = 0; m < queries.count; ++m) {
          run.fills[m] = terms(Attention::fills, queries.first + m);
          run.masks[m] = terms(Attention::mask, queries.first + m);
        }
        (keys.type() == DataType::F16 ? attend_f16_ : attend_f32_)(run);
      });
}

void TokenAttentionKernel::execute(const TensorPack& tensors, const Window& window,
                                   const ThreadInfo& /*info*/) const {
  const Index size = sums_.shape()[2];
  for (Index position = window[Window::X].start; position < window[Window::X].end; ++position) {
    const Index head = position / parts;
    const Index part = position % parts;
    float* sums = destination(tensors) + (part * sums_.strides()[0]) + (head * group_ * size);
    std::fill_n(sums, group_ * size, 0.0F);
    for (Index m = 0; m < group_; ++m)
      reinterpret_cast<WeightedSum*>(sums + (m * size))->max = no_score;
    attend(tensors, true, head, part);
    attend(tensors, false, head, part);
  }
}

MergePartsKernel::MergePartsKernel(Isa /*isa*/, Attention::Guard guard, const TensorInfo& sums,
                                   const TensorInfo& dst)
    : guard_(guard), sums_(sums) {
  set_up({.name = "MergePartsKernel",
          .window = Window(Shape{sums.shape()[1]}),
          .cycles = static_cast<double>(sums.shape()[2]),
          .tensors = {{Slot::Src0, sums}, {Slot::Dst0, dst}}});
}

void MergePartsKernel::execute(const TensorPack& tensors, const Window& window,
                               const ThreadInfo& /*info*/) const {
  constexpr Index parts = TokenAttentionKernel::parts;
  const Index width = sums_.shape()[2] - WeightedSum::size;
  for (Index query = window[Window::X].start; query < window[Window::X].end; ++query) {
    const micro::Rows<const float> rows{source(tensors) + (query * sums_.strides()[1]),
                                        sums_.strides()[0]};
    const auto sum = [&](Index part) { return *reinterpret_cast<const WeightedSum*>(rows[part]); };
    float max = no_score;
    for (Index part = 0; part < parts; ++part) max = std::max(max, sum(part).max);
    std::array<float, parts> weights;
    float total = 0;
    for (Index part = 0; part < parts; ++part) {
      weights[part] = max == no_score ? 0 : std::exp(sum(part).max - max);
      total += weights[part] * sum(part).total;
    }
    const bool is_guarded = guard_ == Attention::Guard::Masked
                                ? max <= std::numeric_limits<float>::lowest() && !std::isnan(total)
                                : guard_ == Attention::Guard::NotANumber && !(total > 0);
    float* result = destination(tensors) + (query * width);
    std::fill_n(result, width, 0.0F);
    for (Index part = 0; part < parts && !is_guarded; ++part) {
      const float factor = weights[part] / total;
      for (Index i = 0; i < width; ++i) result[i] += factor * rows[part][WeightedSum::size + i];
    }
  }
}

}  // namespace muntin::cpu
