#include <numbers>

#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "ops/unary.hpp"

namespace muntin::graph {
namespace {

using Function = Activation::Function;
using patterns::any;
using patterns::scalar;
using patterns::unary;

constexpr Activation hard_sigmoid{Function::HardSigmoid, 1.0F / 6, 0.5F};
constexpr Activation hard_swish{Function::HardSwish, 1.0F / 6, 0.5F};

Pattern relu6(const Pattern& x) {
  return patterns::node_if<ops::Unary>(
      [](const ops::Unary& op) { return op.activation == Activation::clamp(0, 6); }, {x});
}

/// `spelling`, a function of `x`, is `activation`.
Rule known_as(const Activation& activation, const Pattern& x, const Pattern& spelling) {
  return {spelling, [=](const Match& match) {
            // A constant of higher rank than x would have added axes.
            const std::optional<int> rank = match[x].partial_info().rank();
            if (!rank || rank != match[spelling].partial_info().rank()) return ops::Value();
            return ops::unary(activation, match[x]);
          }};
}

Rule gated_by_hard_sigmoid() {
  const Pattern x = any();
  const Pattern gate = unary(Function::HardSigmoid, x);
  return {x * gate, [=](const Match& match) {
            const Activation line = match.op<ops::Unary>(gate).activation;
            return ops::unary({Function::HardSwish, line.alpha, line.beta}, match[x]);
          }};
}

/// x·gate / 2, in any order.
Pattern gated_by(const Pattern& x, const Pattern& gate) {
  const Pattern half = scalar(0.5);
  return x * gate * half | x * half * gate | x * (gate * half);
}

Pattern gelu(const Pattern& x) {
  using std::numbers::sqrt2;
  const auto erf_of_scaled = [](const Pattern& y) {
    return unary(Function::Erf, y / scalar(sqrt2) | y * scalar(1 / sqrt2));
  };
  const Pattern by_erfc = scalar(1) - erf_of_scaled(unary(Function::Neg, x));
  return gated_by(x, (scalar(1) + erf_of_scaled(x)) | by_erfc);
}

Pattern gelu_by_tanh(const Pattern& x) {
  const Pattern weight = scalar(0.044715);
  const Pattern slope = scalar(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  const Pattern cube = arithmetic(ArithmeticOperation::Power, x, scalar(3)) | x * x * x;
  const Pattern cubic = (x + cube * weight) * slope | x * slope * (x * weight * x + scalar(1));
  return gated_by(x, scalar(1) + unary(Function::Tanh, cubic));
}

}  // namespace

Graph recognise_activations(const Graph& graph) {
  const Pattern x = any();
  return rewrite(graph, {
                            known_as({Function::Swish, 1}, x, x * unary(Function::Sigmoid, x)),
                            known_as({Function::Mish}, x,
                                     x * unary(Function::Tanh, unary(Function::Softplus, x))),
                            known_as(hard_sigmoid, x, relu6(x + scalar(3)) / scalar(6)),
                            known_as(hard_swish, x, x * relu6(x + scalar(3)) / scalar(6)),
                            gated_by_hard_sigmoid(),
                            known_as({Function::Gelu}, x, gelu(x)),
                            known_as({Function::GeluTanh}, x, gelu_by_tanh(x)),
                        });
}

}  // namespace muntin::graph
