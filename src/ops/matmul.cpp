#include "ops/matmul.hpp"

#include <array>

#include "core/interruption.hpp"
#include "core/visit_type.hpp"
#include "ops/arithmetic.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

Shape batch_of(const TensorInfo& matrices) {
  return subshape(matrices.shape(), 0, matrices.rank() - 2);
}

Value multiply(const MatMul& op, Value a, Value b) {
  require(a.type() != DataType::Bool, "it takes numbers, not Bool");
  return is_float(a.type()) ? emit(op, {a, b}) : emit(IntegerMatMul(op), {a, b});
}

ValueList define_gemm(Call& call) {
  for (const Value matrix : {call[0], call[1]}) {
    const int rank = matrix.partial_info().rank().value_or(2);
    require(rank == 2, "it takes matrices, not a tensor of rank {}", rank);
  }
  MatMul op;
  op.weights_are_transposed = call.attributes.flag("transB");
  const Value a = call.attributes.flag("transA") ? transpose(call[0], {1, 0}) : call[0];
  const float alpha = call.attributes.real("alpha", 1);
  const float beta = call.attributes.real("beta", 1);
  if (!is_float(a.type()) && (alpha != 1 || (beta != 1 && beta != 0))) {
    fail(ErrorCode::Unsupported, "integers cannot be scaled by alpha or beta");
  }
  const Value product = multiply(op, a, call[1]) * alpha;
  return call[2] && beta != 0 ? product + call[2] * beta : product;
}

}  // namespace

DefinitionTable matmul_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Gemm", 2, 3, define_gemm},
      {"MatMul", 2, 2, [](Call& call) -> ValueList { return multiply({}, call[0], call[1]); }},
  });
  return definitions;
}

std::pair<TensorInfo, TensorInfo> MatMul::matrices(const TensorInfo& a, const TensorInfo& b) const {
  require(a.rank() >= 1 && b.rank() >= (weights_are_transposed ? 2 : 1),
          "it cannot multiply the shapes {} and {}", a.shape(), b.shape());
  return {a.rank() == 1 ? *reshaped(a, {1, a.shape()[0]}) : a,
          b.rank() == 1            ? *reshaped(b, {b.shape()[0], 1})
          : weights_are_transposed ? matrix_transposed(b)
                                   : b};
}

Shape MatMul::unfused_shape(const InputViews& inputs) const {
  const auto [a, b] = matrices(inputs.info(data), inputs.info(weights));
  require(a.shape()[-1] == b.shape()[-2],
          "the left operand has {} columns (shape {}), but the right one has {} rows (shape {})",
          a.shape()[-1], a.shape(), b.shape()[-2], b.shape());
  Shape shape = broadcast(batch_of(a), batch_of(b));
  if (inputs.info(data).rank() > 1) shape.push_back(a.shape()[-2]);
  if (inputs.info(weights).rank() > 1) shape.push_back(b.shape()[-1]);
  return shape;
}

std::optional<int> MatMul::channel_axis(int weights_rank) const {
  if (weights_rank < 2) return std::nullopt;
  return weights_rank - (weights_are_transposed ? 2 : 1);
}

std::optional<int> MatMul::unfused_rank(PartialInfoList inputs) const {
  const std::optional<int> a = inputs[data].rank();
  const std::optional<int> b = inputs[weights].rank();
  if (!a || !b) return std::nullopt;
  return std::max({*a, *b, 2}) - (*a == 1 ? 1 : 0) - (*b == 1 ? 1 : 0);
}

std::tuple<Run, Run, Index> MatMul::factors_at(const InputViews& inputs, const Shape& shape,
                                               const Dims& at) const {
  const auto [a, b] = matrices(inputs.info(data), inputs.info(weights));
  int batch_rank = shape.rank();
  const Index column = inputs.info(weights).rank() > 1 ? at[--batch_rank] : 0;
  const Index row = inputs.info(data).rank() > 1 ? at[--batch_rank] : 0;
  const auto offset = [&](const TensorInfo& info, Index y, Index x) {
    const Shape whole = concatenated(subshape(shape, 0, batch_rank), {1, 1});
    return dot(concatenated(subshape(at, 0, batch_rank), {y, x}), broadcast_strides(info, whole));
  };
  return {{inputs[data], offset(a, row, 0), a.strides()[-1]},
          {inputs[weights], offset(b, 0, column), b.strides()[-2]},
          a.shape()[-1]};
}

double MatMul::sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const {
  return std::apply(dot_product, factors_at(inputs, shape, at));
}

InfoList IntegerMatMul::infer(const InputViews& inputs) const {
  require_same_type(inputs, 2);
  return {TensorInfo(layout.unfused_shape(inputs), inputs.type(0))};
}

void IntegerMatMul::evaluate(const InputViews& inputs, Results outputs) const {
  Index written = 0;
  for_each_position(outputs[0].shape(), [&](const Dims& at) {
    const auto [a, b, depth] = layout.factors_at(inputs, outputs[0].shape(), at);
    allow_interruption(20 * static_cast<double>(depth + 1));
    std::uint64_t sum = 0;
    for (Index k = 0; k < depth; ++k) {
      sum += static_cast<std::uint64_t>(integer_at(a.tensor, a.offset + (k * a.stride))) *
             static_cast<std::uint64_t>(integer_at(b.tensor, b.offset + (k * b.stride)));
    }
    visit_width(element_size(inputs.type(0)), [&]<class Word>() {
      data_of<Word>(outputs[0])[written++] = static_cast<Word>(sum);
    });
  });
}

}  // namespace muntin::ops
