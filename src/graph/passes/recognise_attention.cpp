#include "core/float16.hpp"
#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "graph/sizes.hpp"
#include "ops/arithmetic.hpp"
#include "ops/attention.hpp"
#include "ops/cast.hpp"
#include "ops/generators.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/softmax.hpp"

#include <cmath>

namespace muntin::graph {
namespace {

using ops::Attention;
using ops::Value;
using patterns::any;
using patterns::named;

Pattern plain_matmul(const Pattern& a, const Pattern& b) {
  return patterns::node_if<ops::MatMul>(
      [](const ops::MatMul& op) { return !op.weights_are_transposed; }, {a, b});
}

/// A value that may be multiplied or divided by one number, which need not be a constant.
struct MaybeScaled {
  explicit MaybeScaled(const Pattern& x) : pattern(x * factor | x / divisor | x) {}

  /// One of higher rank could add axes. Scales are merged, so each must be moderate.
  static Pattern one_number() {
    return Pattern({.accepts_value = [](Value value) {
      const double size = std::abs(value.scalar().value_or(1));
      return value.partial_info().elements() == 1 && value.rank() <= 2 && size >= 0x1p-16 &&
             size <= 0x1p16;
    }});
  }

  Value applied_to(Value scale, const Match& match) const {
    if (match[factor]) return scale * match[factor];
    return match[divisor] ? scale / match[divisor] : scale;
  }

  Pattern factor = one_number();
  Pattern divisor = one_number();
  Pattern pattern;
};

/// Scores of which a Where may replace some by a negative number.
struct MaybeFilled {
  explicit MaybeFilled(const Pattern& scores)
      : keeps(named("Where", {spread_over(scores), scores, fill})),
        pattern(keeps | named("Where", {spread_over(scores), fill, scores}) | scores) {}

  Pattern spread_over(const Pattern& scores) const {
    return named("Expand", {condition, patterns::node<ops::ShapeOf>({scores})}) | condition;
  }

  Value as_fills(const Match& match) const {
    const Value low = match[fill];
    if (!low) return {};
    const Value zero = low.literal(0);
    return ops::call("Where",
                     {match[condition], match[keeps] ? zero : low, match[keeps] ? low : zero});
  }

  Pattern condition = any();
  Pattern fill{{.accepts_value = [](Value value) { return value.scalar().value_or(0) <= -1; }}};
  Pattern keeps;
  Pattern pattern;
};

Pattern row_softmax(const Pattern& x) {
  const Pattern softmax =
      patterns::node_if<ops::Softmax>([](const ops::Softmax& op) { return !op.is_log; }, {x});
  return patterns::given(softmax, [=](const Match& match) {
    const auto operands = stand_ins(match.inputs(softmax));
    return operands && match.op<ops::Softmax>(softmax).axes.single(*operands) ==
                           (*operands)[0].info().rank() - 1;
  });
}

/// Constant keys or values are weights, which a MatMul packs only once.
Pattern computed_matrices() {
  return Pattern({.accepts_value = [](Value value) {
    return value.type() == DataType::F32 && value.partial_info().rank() >= 2 &&
           !value.is_constant();
  }});
}

Rule fuse_attention() {
  const Pattern queries{
      {.accepts_value = [](Value value) { return value.partial_info().rank() >= 2; }}};
  const Pattern keys = computed_matrices();
  const Pattern values = computed_matrices();
  const Pattern term = any();
  const MaybeScaled left(queries);
  const MaybeScaled right(keys);
  const MaybeScaled scores(plain_matmul(left.pattern, right.pattern));
  const MaybeFilled filled(scores.pattern);
  const Pattern weights = row_softmax((filled.pattern + term) | filled.pattern);
  const Pattern is_nan = named("Xor", {named("Equal", {weights, weights}), patterns::scalar(1)});
  const Pattern guarded = named("Where", {is_nan, patterns::scalar(0), weights});
  // A 16-bit model may take its softmax in F32, and cast the result back.
  const Pattern narrowed = patterns::node_if<ops::Cast>(
      [](const ops::Cast& op) { return is_16_bit_float(op.type); }, {weights});
  const Pattern whole =
      plain_matmul(guarded | weights | patterns::node<ops::Cast>({narrowed}), values);

  return {
      whole, [=](const Match& match) {
        Value scale = match[keys].literal(1);
        for (const MaybeScaled* part : {&left, &right, &scores}) {
          scale = part->applied_to(scale, match);
        }
        match.adopt_origin(weights);
        const Attention op(match[guarded] ? Attention::Guard::NotANumber : Attention::Guard::None);
        return ops::emit(op,
                         {match[queries], match[keys], match[values], ops::reshape(scale, Shape{}),
                          match[term], Value(), filled.as_fills(match)});
      }};
}

/// PyTorch's dynamo exporter merges the batch axes of the keys to transpose them, which would
/// take a copy.
Rule transpose_without_merging() {
  const Pattern x = any();
  const Pattern merged = any();
  const Pattern restored = any();
  const Pattern swapped = patterns::node_if<ops::Transpose>(
      [](const ops::Transpose& op) { return op.order == Dims{0, 2, 1}; },
      {named("Reshape", {x, merged})});
  return {named("Reshape", {swapped, restored}), [=](const Match& match) {
            const std::optional<Dims> sizes = traced_shape(match[x]);
            const std::optional<Dims> between = traced_sizes(match.graph(), match[merged]);
            if (!sizes || sizes->rank() < 2 || !between || between->rank() != 3) return Value();
            Dims order = identity_order(sizes->rank());
            std::swap(order[-1], order[-2]);
            const bool keeps_matrices =
                (*between)[-1] == (*sizes)[-1] && (*between)[-2] == (*sizes)[-2];
            const bool is_restored =
                traced_sizes(match.graph(), match[restored]) == permute(*sizes, order);
            return keeps_matrices && is_restored ? ops::transpose(match[x], order) : Value();
          }};
}

}  // namespace

Graph recognise_attention(const Graph& graph) {
  return rewrite(graph, {transpose_without_merging(), fuse_attention()});
}

}  // namespace muntin::graph
