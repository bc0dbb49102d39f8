#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "graph/sizes.hpp"
#include "ops/layer_norm.hpp"
#include "ops/reduction.hpp"

namespace muntin::graph {
namespace {

using ops::LayerNorm;
using ops::Value;
using patterns::any;
using patterns::scalar;

Pattern mean_of(const Pattern& x) {
  return patterns::node_if<ops::Reduce>(
      [](const ops::Reduce& op) { return op.reduction == Reduction::Mean && op.keeps_axes; }, {x});
}

/// How many axes a mean is over, if they are the last ones, and else 0.
int last_axes_of(const Match& match, const Pattern& mean) {
  const auto operands = stand_ins(match.inputs(mean));
  if (!operands) return 0;
  const Shape kept = match.op<ops::Reduce>(mean).kept_shape(*operands);
  const auto count = std::ranges::count(kept, 1);
  return std::count(kept.end() - count, kept.end(), 1) == count ? static_cast<int>(count) : 0;
}

/// A mean along the last axis, which stays.
Pattern row_mean(const Pattern& x) {
  const Pattern mean = mean_of(x);
  return patterns::given(mean, [=](const Match& match) { return last_axes_of(match, mean) == 1; });
}

Pattern squared(const Pattern& x) {
  return x * x | arithmetic(ArithmeticOperation::Power, x, scalar(2));
}

/// The parts that all spellings of a normalisation share.
struct NormParts {
  explicit NormParts(bool centres) : centres(centres) {}

  /// Some exporters take the mean off twice, once for the variance and once for the result.
  Pattern centred() const { return centres ? x - mean : x; }

  Pattern variance() const {
    const Pattern terms = centred();
    Pattern plain = row_mean(squared(terms));
    if (!centres) return plain;
    // TensorFlow corrects for the mean of the centred values, which is a rounding error.
    return plain | row_mean(arithmetic(ArithmeticOperation::SquaredDiff, x, mean)) |
           arithmetic(ArithmeticOperation::Max, plain - squared(row_mean(terms)), scalar(0));
  }

  Value replacement(const Match& match, const Pattern& whole, const ops::ValueList& inputs) const {
    const ops::PartialInfo data = match[x].partial_info();
    // A constant of higher rank than x would have added axes.
    if (!data.rank() || data.rank() != match[whole].partial_info().rank()) return {};
    if (data.type != DataType::F32) return {};
    return ops::emit(LayerNorm(centres, -1, *match[epsilon].scalar()), inputs);
  }

  bool centres;
  Pattern x = any();
  Pattern mean = row_mean(x);
  Pattern epsilon = patterns::scalar();
  Pattern radicand = variance() + epsilon;
  Pattern deviation = patterns::unary(Activation::Function::Sqrt, radicand);
  Pattern inverse = patterns::unary(Activation::Function::Reciprocal, deviation) |
                    scalar(1) / deviation |
                    arithmetic(ArithmeticOperation::Power, radicand, scalar(-0.5));
};

/// A constant that varies along the last axis at most.
Pattern column_parameter() {
  return Pattern({.accepts_value = [](Value value) {
    const ops::PartialInfo partial_info = value.partial_info();
    return value.is_constant() &&
           (partial_info.rank() == 0 || partial_info.elements() == (*partial_info.shape)[-1]);
  }});
}

Rule divided_by_deviation(bool centres) {
  const NormParts parts(centres);
  const Pattern whole = parts.centred() / parts.deviation | parts.centred() * parts.inverse;
  return {whole,
          [=](const Match& match) { return parts.replacement(match, whole, match[parts.x]); }};
}

/// TensorFlow and Keras 3 multiply the scale into the inverse first.
Rule with_scaled_inverse() {
  const NormParts parts(true);
  const Pattern scale = column_parameter();
  const Pattern bias = column_parameter();
  const Pattern factor = parts.inverse * scale | parts.inverse;
  const Pattern whole =
      (parts.x * factor + (bias - parts.mean * factor)) | parts.centred() * factor;
  return {whole, [=](const Match& match) {
            return parts.replacement(match, whole, {match[parts.x], match[scale], match[bias]});
          }};
}

/// `spelling` is * or +, and gives the normalisation's input number `slot`.
template <class Spelling>
Rule parameter_into_norm(const Spelling& spelling, int slot) {
  const Pattern norm = patterns::node<LayerNorm>();
  const Pattern parameter = column_parameter();
  const Pattern whole = spelling(norm, parameter);
  return {whole, [=](const Match& match) {
            ops::ValueList inputs = match.inputs(norm);
            inputs.resize(LayerNorm::bias + 1);
            const std::optional<int> rank = match[norm].partial_info().rank();
            if (inputs[slot] || inputs[LayerNorm::bias]) return Value();
            if (!rank || rank != match[whole].partial_info().rank()) return Value();
            inputs[slot] = match[parameter];
            match.adopt_origin(norm);
            return ops::emit(match.op<LayerNorm>(norm), inputs);
          }};
}

/// As `define_instance_normalization` spells it.
Rule instance_norm() {
  const Pattern x = any();
  const Pattern mean = mean_of(x);
  const Pattern variance = mean_of(arithmetic(ArithmeticOperation::SquaredDiff, x, mean));
  const Pattern epsilon = scalar();
  const Pattern scale = any();
  const Pattern bias = any();
  const Pattern deviation = patterns::unary(Activation::Function::Sqrt, variance + epsilon);
  const Pattern whole = (x - mean) * (scale / deviation) + bias;
  return {whole, [=](const Match& match) {
            const int axes = last_axes_of(match, mean);
            const ops::PartialInfo data = match[x].partial_info();
            if (axes == 0 || axes != last_axes_of(match, variance)) return Value();
            if (data.type != DataType::F32 || !data.rank()) return Value();
            if (data.rank() != match[whole].partial_info().rank()) return Value();
            return ops::emit(LayerNorm(true, -axes, *match[epsilon].scalar()),
                             {match[x], match[scale], match[bias]});
          }};
}

}  // namespace

Graph recognise_instance_norms(const Graph& graph) { return rewrite(graph, {instance_norm()}); }

Graph recognise_norms(const Graph& graph) {
  return rewrite(graph, {
                            divided_by_deviation(true),
                            divided_by_deviation(false),
                            with_scaled_inverse(),
                            parameter_into_norm(std::multiplies(), LayerNorm::scale),
                            parameter_into_norm(std::plus(), LayerNorm::bias),
                        });
}

}  // namespace muntin::graph
