#include "ops/attention.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "core/error.hpp"
#include "core/interruption.hpp"
#include "ops/elements.hpp"

namespace muntin::ops {
namespace {

/// The scores of one query, computed whenever they are asked for.
class ScoreRow {
 public:
  /// `at` is the position of its first score.
  ScoreRow(const InputViews& inputs, const Shape& scores, const Dims& at)
      : inputs_(inputs), scores_(scores), at_(at), count_(scores[-1]) {
    if (inputs.has(Attention::diagonal)) {
      const Index diagonal = integer_at(inputs[Attention::diagonal], matrix(Attention::diagonal));
      count_ = Attention::visible_keys(at[-2], diagonal, count_);
    }
    mask_ = row_of(Attention::mask);
    fills_ = row_of(Attention::fills);
    const Shape& queries = inputs.shape(Attention::queries);
    query_ = matrix(Attention::queries) + (queries[-2] == 1 ? 0 : at[-2] * queries[-1]);
    keys_ = matrix(Attention::keys);
  }

  Index count() const { return count_; }

  /// Where an input's matrix for this batch starts.
  Index matrix(int input) const {
    const Shape& shape = inputs_.shape(input);
    const Shape whole = concatenated(subshape(scores_, 0, scores_.rank() - 2),
                                     subshape(shape, shape.rank() - 2, shape.rank()));
    return dot(subshape(at_, 0, at_.rank() - 2), broadcast_strides(inputs_.info(input), whole));
  }

  double operator[](Index key) const {
    const Shape& keys = inputs_.shape(Attention::keys);
    const double product =
        dot_product({inputs_[Attention::queries], query_, 1},
                    {inputs_[Attention::keys], keys_ + (keys[-1] == 1 ? 0 : key), keys[-1]},
                    keys[-2]) *
        real_at(inputs_[Attention::scale], 0);
    const double fill = element_of(fills_, key);
    return (fill != 0 ? fill : product) + element_of(mask_, key);
  }

 private:
  /// This query's part of an input that is broadcast against the scores.
  struct MaskRow {
    const ConstTensorView* tensor = nullptr;
    Index offset = 0;
    Index stride = 0;
  };

  MaskRow row_of(int input) const {
    if (!inputs_.has(input)) return {};
    const Strides strides = broadcast_strides(inputs_.info(input), scores_);
    return {&inputs_[input], dot(at_, strides), strides[-1]};
  }

  static double element_of(const MaskRow& row, Index key) {
    return row.tensor != nullptr ? real_at(*row.tensor, row.offset + (key * row.stride)) : 0;
  }

  const InputViews& inputs_;
  const Shape& scores_;
  const Dims& at_;
  Index count_;
  Index query_ = 0;
  Index keys_ = 0;
  MaskRow mask_;
  MaskRow fills_;
};

/// Writes one row of the result, from `first` on.
void attend(Attention::Guard guard, const ScoreRow& scores, const ConstTensorView& values,
            const TensorView& result, Index first) {
  double max = -std::numeric_limits<double>::infinity();
  for (Index key = 0; key < scores.count(); ++key) {
    const double score = scores[key];
    if (score > max || std::isnan(score)) max = score;
  }
  const bool is_guarded = guard == Attention::Guard::Masked
                              ? max <= std::numeric_limits<float>::lowest()
                              : guard == Attention::Guard::NotANumber && !std::isfinite(max);

  const Index width = values.shape()[-1];
  const Index origin = scores.matrix(Attention::values);
  constexpr Index most_columns = 128;
  for (Index column = 0; column < width; column += most_columns) {
    const Index columns = std::min(most_columns, width - column);
    std::array<double, most_columns> sums{};
    double total = 0;
    for (Index key = 0; key < scores.count() && !is_guarded; ++key) {
      const double weight = std::exp(scores[key] - max);
      total += weight;
      for (Index i = 0; i < columns; ++i) {
        sums[i] += weight * real_at(values, origin + (key * width) + column + i);
      }
    }
    for (Index i = 0; i < columns; ++i) {
      set_real(result, first + column + i, total == 0 ? 0 : sums[i] / total);
    }
  }
}

}  // namespace

Index Attention::visible_keys(Index query, Index diagonal, Index count) {
  return std::clamp(diagonal, -query - 1, count - query - 1) + query + 1;
}

Shape Attention::scores_shape(const InputViews& inputs) {
  const Shape& q = inputs.shape(queries);
  const Shape& k = inputs.shape(keys);
  const Shape& v = inputs.shape(values);
  require(std::min({q.rank(), k.rank(), v.rank()}) >= 2 && q[-1] == k[-2],
          "the queries, of shape {}, do not go with the transposed keys, of shape {}", q, k);
  const auto batch = [](const Shape& shape) { return subshape(shape, 0, shape.rank() - 2); };
  Shape shape = concatenated(broadcast(broadcast(batch(q), batch(k)), batch(v)), {q[-2], k[-1]});
  for (const int input : {mask, diagonal, fills}) {
    if (inputs.has(input)) shape = broadcast(shape, inputs.shape(input));
  }
  require(shape[-1] == v[-2], "there are {} keys, but {} values (shape {})", shape[-1], v[-2], v);
  return shape;
}

InfoList Attention::infer(const InputViews& inputs) const {
  require_float(inputs.type(queries));
  require_same_type(inputs, mask + 1);
  Shape shape = scores_shape(inputs);
  shape[-1] = inputs.shape(values)[-1];
  return {TensorInfo(shape, inputs.type(queries))};
}

PartialInfo Attention::partial_info(PartialInfoList inputs, int /*output*/) const {
  std::optional<int> rank = 2;
  for (const int input : {queries, keys, values, mask, diagonal, fills}) {
    if (input >= std::ssize(inputs) || inputs[input].type == DataType::Unknown) continue;
    rank = rank && inputs[input].rank() ? std::max(rank, inputs[input].rank()) : std::nullopt;
  }
  return PartialInfo::of_rank(inputs[queries].type, rank);
}

InfoList CachedAttention::infer(const InputViews& inputs) const {
  Shape shape = inputs.shape(Attention::queries);
  shape[-1] = inputs.shape(Attention::values)[-1];
  return {TensorInfo(shape, inputs.type(Attention::queries))};
}

void CachedAttention::evaluate(const InputViews& inputs, Results outputs) const {
  // With a matrix for each query, and the keys transposed.
  const auto whole = [&](int past, int last) {
    const AxisSplit old(inputs.shape(past), inputs.info(past).rank() - 2);
    const TensorInfo rows({batch.elements(), old.size + 1, old.inner}, outputs[0].type());
    const bool are_keys = past == past_keys;
    Tensor result(densified(are_keys ? matrix_transposed(rows) : rows));
    const Strides strides = are_keys ? matrix_transposed(result.info()).strides() : rows.strides();
    for_each_position(rows.shape(), [&](const Dims& at) {
      const Index head = at[0] / (batch.elements() / old.outer);
      set_real(result, dot(at, strides),
               at[1] < old.size
                   ? real_at(inputs[past], (((head * old.size) + at[1]) * old.inner) + at[2])
                   : real_at(inputs[last], (head * old.inner) + at[2]));
    });
    return result;
  };
  const Tensor keys = whole(past_keys, Attention::keys);
  const Tensor values = whole(past_values, Attention::values);
  const auto in_batch = [&](const TensorInfo& info) {
    return with_shape(info,
                      concatenated(batch, subshape(info.shape(), info.rank() - 2, info.rank())));
  };
  const float one = 1;
  std::vector<ConstTensorView> views(inputs.begin(), inputs.begin() + past_keys);
  views[Attention::queries] = {inputs[Attention::queries].data(),
                               in_batch(inputs.info(Attention::queries))};
  views[Attention::keys] = {keys.data(), in_batch(keys.info())};
  views[Attention::values] = {values.data(), in_batch(values.info())};
  if (!inputs.has(Attention::scale)) views[Attention::scale] = {&one, Shape{}};
  const std::array results{TensorView(outputs[0].data(), in_batch(outputs[0].info()))};
  Attention(guard).evaluate(views, results);
}

void Attention::evaluate(const InputViews& inputs, Results outputs) const {
  if (outputs[0].info().elements() == 0) return;
  const Shape scores = scores_shape(inputs);
  Shape rows = scores;
  rows[-1] = 1;
  for_each_position(rows, [&](const Dims& at) {
    allow_interruption(100'000);
    attend(guard, ScoreRow(inputs, scores, at), inputs[values], outputs[0],
           dot(at, outputs[0].info().strides()));
  });
}

}  // namespace muntin::ops
