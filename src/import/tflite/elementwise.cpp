#include <array>
#include <cmath>
#include <numbers>

#include "import/tflite/node.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"
#include "ops/unary.hpp"

namespace muntin::tflite {
namespace {

using Function = Activation::Function;
using Operation = ArithmeticOperation;

Value truth(Value like, bool value) { return ops::cast(like.literal(value), DataType::Bool); }

template <Function Which>
ValueList function(const Node& node) {
  return ops::unary({Which}, node[0]);
}

template <Operation Which>
ValueList binary(const Node& node) {
  return ops::arithmetic(Which, node[0], node[1]);
}

template <Operation Which, file::Options Kind>
ValueList activated(const Node& node) {
  return activate(binary<Which>(node)[0], node.options<file::Arithmetic>(Kind).activation());
}

template <file::Fused Which>
ValueList clamp(const Node& node) {
  return activate(node[0], Which);
}

ValueList compare(std::string_view relation, const Node& node) {
  return call(relation, {node[0], node[1]});
}
Value negation(Value x) { return call("Where", {x, truth(x, false), truth(x, true)}); }

Value floor_quotient(Value a, Value b) {
  if (is_float(a.type())) {
    // In float64, as LiteRT has it: 1 / 0.1f is just below 10, but rounds to it in float32.
    const Value exact = ops::cast(a, DataType::F64) / ops::cast(b, DataType::F64);
    return ops::cast(call("Floor", {exact}), a.type());
  }
  // Truncation went up where it left a remainder of the other sign than the divisor's.
  const Value quotient = a / b;
  const Value remainder = ops::cast(a - quotient * b, DataType::F64) * ops::cast(b, DataType::F64);
  return quotient - ops::cast(call("Less", {remainder, remainder.literal(0)}), a.type());
}

ValueList select_by(Value condition, const Node& node) {
  return call("Where", {condition, node.stored(1), node.stored(2)});
}

/// Unlike SELECT_V2's, its condition runs along the first axes.
ValueList select(const Node& node) {
  const Value condition = node[0];
  const Value own = ops::shape_of(condition);
  const Value missing = ops::shape_of(ops::shape_of(node.stored(1))) - ops::shape_of(own);
  const Value ones = ops::expand(own.literal(1), call("Relu", {missing}));
  return select_by(ops::reshape(condition, joined({own, ones})), node);
}

/// It converts the stored values, whatever the tensors say that they stand for.
ValueList convert_stored(const Node& node) { return ops::cast(node.stored(0), node.result_type()); }

/// QUANTIZE and DEQUANTIZE, whose work is done on the way in and out.
ValueList rescale(const Node& node) {
  const Value x = node[0];
  require(is_float(x.type()), "its input is {} and has no scale", x.type());
  return x;
}

ValueList gelu(const Node& node) {
  const bool is_approximate = node.options<file::Gelu>(file::Options::Gelu).is_approximate();
  return ops::unary({is_approximate ? Function::GeluTanh : Function::Gelu}, node[0]);
}

ValueList leaky_relu(const Node& node) {
  const float alpha = node.options<file::LeakyRelu>(file::Options::LeakyRelu).alpha();
  return ops::unary({Function::LeakyRelu, alpha}, node[0]);
}

ValueList square(const Node& node) {
  const Value x = node[0];
  return x * x;
}

ValueList floor_remainder(const Node& node) {
  const Value a = node[0];
  const Value b = node[1];
  if (!is_float(a.type())) return call("Mod", {a, b});
  const Value rest = call("Mod", {a, b}, {{"fmod", true}});
  return call("Where", {call("Less", {call("Sign", rest) * b, b.literal(0)}), rest + b, rest});
}

ValueList atan2(const Node& node) {
  const Value y = node[0];
  const Value x = node[1];
  // The reciprocal tells the sign of a zero too.
  const auto is_negative = [](Value z) {
    return call("Less", {z + z.literal(1) / z, z.literal(0)});
  };
  const Value zero = y.literal(0);
  const Value slope = call("Where", {call("Equal", {y, zero}), zero, y / x});
  const Value half_turn =
      call("Where", {is_negative(y), y.literal(-std::numbers::pi), y.literal(std::numbers::pi)});
  return call("Atan", slope) + call("Where", {is_negative(x), half_turn, zero});
}

/// A signed number keeps its sign.
ValueList right_shift(const Node& node) {
  const Value x = node.stored(0);
  const Value most = x.literal(Dims{(8 * element_size(x.type())) - 1});
  const Value amount =
      call("Max", {call("Min", {node.wide(1), ops::reshape(most, Shape{})}), most.literal(0)});
  const Value divisor = call("Pow", {most.literal(2), amount});
  return ops::cast(floor_quotient(node.wide(0), divisor), x.type());
}

ValueList bit_cast(const Node& node) {
  return call("BitCast", node.stored(0), {{"to", node.result_type()}});
}

ValueList fake_quant(const Node& node) {
  const auto& options = node.options<file::FakeQuant>(file::Options::FakeQuant);
  require(options.bits() >= 2 && options.bits() <= 16 && options.min() < options.max(),
          "it cannot have {} bits from {} to {}", options.bits(), options.min(), options.max());
  const auto steps = static_cast<float>((1 << options.bits()) - (options.is_narrow() ? 2 : 1));
  const float scale = (options.max() - options.min()) / steps;
  // The range moves until zero is on a step.
  const float least = -std::round(std::clamp(-options.min() / scale, 0.0F, steps)) * scale;
  const Value inside = ops::unary(Activation::clamp(least, least + (steps * scale)), node[0]);
  return call("Floor", (inside + -least) * (1 / scale) + 0.5) * scale + least;
}

}  // namespace

std::span<const Row> elementwise_rows() {
  using enum file::Builtin;
  using N = const Node&;
  static constexpr auto rows = std::to_array<Row>({
      {ABS, [](N node) -> ValueList { return call("Abs", {node[0]}); }},
      {ADD, activated<Operation::Add, file::Options::Add>},
      {ADD_N, [](N node) -> ValueList { return call("Sum", node.all()); }},
      {ATAN2, atan2},
      {BITCAST, bit_cast},
      {BITWISE_XOR,
       [](N node) -> ValueList { return call("BitwiseXor", {node.stored(0), node.stored(1)}); }},
      {CAST, convert_stored},
      {CEIL, function<Function::Ceil>},
      {COS, [](N node) -> ValueList { return call("Cos", {node[0]}); }},
      {DEQUANTIZE, rescale},
      {DIV, activated<Operation::Div, file::Options::Div>},
      {ELU, [](N node) -> ValueList { return call("Elu", {node[0]}); }},
      {EQUAL, [](N node) { return compare("Equal", node); }},
      {EXP, function<Function::Exp>},
      {FAKE_QUANT, fake_quant},
      {FLOOR, function<Function::Floor>},
      {FLOOR_DIV, [](N node) -> ValueList { return floor_quotient(node[0], node[1]); }},
      {FLOOR_MOD, floor_remainder},
      {GELU, gelu},
      {GREATER, [](N node) { return compare("Greater", node); }},
      {GREATER_EQUAL, [](N node) { return compare("GreaterOrEqual", node); }},
      {HARD_SWISH, [](N node) -> ValueList { return call("HardSwish", {node[0]}); }},
      {LEAKY_RELU, leaky_relu},
      {LESS, [](N node) { return compare("Less", node); }},
      {LESS_EQUAL, [](N node) { return compare("LessOrEqual", node); }},
      {LOG, function<Function::Log>},
      {LOGICAL_AND, [](N node) -> ValueList { return call("Where", {node[0], node[1], node[0]}); }},
      {LOGICAL_NOT, [](N node) -> ValueList { return negation(node[0]); }},
      {LOGICAL_OR, [](N node) -> ValueList { return call("Where", {node[0], node[0], node[1]}); }},
      {LOGISTIC, function<Function::Sigmoid>},
      {MAXIMUM, binary<Operation::Max>, Scaling::Shared},
      {MINIMUM, binary<Operation::Min>, Scaling::Shared},
      {MUL, activated<Operation::Mul, file::Options::Mul>},
      {NEG, [](N node) -> ValueList { return call("Neg", {node.stored(0)}); }},
      {NOT_EQUAL, [](N node) -> ValueList { return negation(compare("Equal", node)[0]); }},
      {POW, binary<Operation::Power>},
      {PRELU, binary<Operation::Prelu>},
      {QUANTIZE, rescale},
      {RELU, clamp<file::Fused::RELU>},
      {RELU6, clamp<file::Fused::RELU6>},
      {RELU_0_TO_1,
       [](N node) -> ValueList { return ops::unary(Activation::clamp(0, 1), node[0]); }},
      {RELU_N1_TO_1, clamp<file::Fused::RELU_N1_TO_1>},
      {RIGHT_SHIFT, right_shift},
      {ROUND, function<Function::Round>},
      {RSQRT,
       [](N node) -> ValueList { return call("Reciprocal", function<Function::Sqrt>(node)); }},
      {SELECT, select},
      {SELECT_V2, [](N node) { return select_by(node[0], node); }},
      {SIGN, [](N node) -> ValueList { return call("Sign", {node[0]}); }},
      {SIN, [](N node) -> ValueList { return call("Sin", {node[0]}); }},
      {SQRT, function<Function::Sqrt>},
      {SQUARE, square},
      {SQUARED_DIFFERENCE, binary<Operation::SquaredDiff>},
      {SUB, activated<Operation::Sub, file::Options::Sub>},
      {TANH, function<Function::Tanh>},
  });
  return rows;
}

}  // namespace muntin::tflite
