// ONNX's RNN, GRU and LSTM, each as a MatMul and a Recurrent.

#include <ranges>

#include "core/float16.hpp"
#include "core/math.hpp"
#include "ops/any_rank.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/recurrent.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

namespace muntin::ops {
namespace {

using Cell = Recurrent::Cell;

/// The numbers of a list, handed to the functions that take one in turn.
class Parameters {
 public:
  Parameters(Attributes& attributes, std::string_view name)
      : numbers_(attributes.take<std::vector<float>>(name).value_or(std::vector<float>())) {}

  float next(float fallback) { return taken_ < numbers_.size() ? numbers_[taken_++] : fallback; }

 private:
  std::vector<float> numbers_;
  std::size_t taken_ = 0;
};

Recurrent::Gate gate_named(const std::string& spelled, Parameters& alphas, Parameters& betas) {
  using enum Activation::Function;
  std::string name = spelled;
  for (char& letter : name) letter = static_cast<char>(letter | ('a' - 'A'));
  if (name == "sigmoid") return {{Sigmoid}};
  if (name == "tanh") return {{Tanh}};
  if (name == "relu") return {Activation::relu()};
  if (name == "softsign") return {{Softsign}};
  if (name == "softplus") return {{Softplus}};
  if (name == "elu") return {{Elu, alphas.next(1)}};
  if (name == "leakyrelu") return {{LeakyRelu, alphas.next(0.01F)}};
  if (name == "thresholdedrelu") return {{ThresholdedRelu, alphas.next(1)}};
  if (name == "hardsigmoid") return {{HardSigmoid, alphas.next(0.2F), betas.next(0.5F)}};
  if (name == "affine") return {.scale = alphas.next(1), .shift = betas.next(0)};
  if (name == "scaledtanh") return {{Tanh}, betas.next(1), alphas.next(1)};
  fail(ErrorCode::Unsupported, "there is no activation \"{}\"", spelled);
}

void read_functions(Attributes& attributes, Recurrent& op) {
  std::vector<std::string> usual{"Tanh"};
  if (op.cell == Cell::Gru) usual = {"Sigmoid", "Tanh"};
  if (op.cell == Cell::Lstm) usual = {"Sigmoid", "Tanh", "Tanh"};
  const std::string list = attributes.take<std::string>("activations").value_or("");
  std::vector<std::string> names;
  for (const auto name : std::views::split(list, ',')) names.emplace_back(name.begin(), name.end());
  const Index each = std::ssize(usual);
  // The specification's default for an RNN names two, whatever the direction.
  require(names.empty() || std::ssize(names) == each * op.directions() ||
              (each == 1 && names.size() == 2),
          "it takes {} activations, not {}", each * op.directions(), names.size());
  Parameters alphas(attributes, "activation_alpha");
  Parameters betas(attributes, "activation_beta");
  for (Index i = 0; i < each * op.directions(); ++i) {
    op.functions[i / each][i % each] =
        gate_named(names.empty() ? usual[i % each] : names[i], alphas, betas);
  }
}

Recurrent read_settings(Call& call, Cell cell) {
  using enum Recurrent::Direction;
  Attributes& attributes = call.attributes;
  Recurrent op;
  op.cell = cell;
  op.direction = attributes.choice<Recurrent::Direction>(
      "direction", {{"forward", Forward}, {"reverse", Reverse}, {"bidirectional", Both}});
  const PartialInfo weights = call[2].partial_info();
  op.units = weights.rank() == 3 && (*weights.shape)[2] > 0
                 ? attributes.integer("hidden_size", (*weights.shape)[2])
                 : attributes.required<Index>("hidden_size");
  require(op.units > 0 && op.units <= max_elements, "hidden_size cannot be {}", op.units);
  op.clip = attributes.take<float>("clip");
  require(op.clip.value_or(1) > 0, "clip must be positive, not {}", op.clip.value_or(1));
  op.resets_product = cell == Cell::Gru && attributes.flag("linear_before_reset");
  op.couples_gates = cell == Cell::Lstm && attributes.flag("input_forget");
  // This is not ONNX's. ONNX Runtime's quantized LSTM needs it.
  op.quantizes_state = cell == Cell::Lstm && attributes.flag("quantizes_state");
  read_functions(attributes, op);
  return op;
}

/// As far as the shape is known. A dynamic size in `wanted` allows any.
void expect_layer_shape(Value value, std::string_view role, const Shape& wanted) {
  const std::optional<Shape> shape = value ? value.partial_info().shape : std::nullopt;
  const auto fits = [](Index a, Index b) {
    return a == b || a == Shape::dynamic || b == Shape::dynamic;
  };
  require(!shape || std::ranges::equal(*shape, wanted, fits), "{} must have the shape {}, not {}",
          role, wanted, shape.value_or(wanted));
}

/// Adds B's halves to the projected input, and returns the part that must wait for the reset gate.
Value add_biases(const Recurrent& op, Value biases, Value& projected) {
  const Index width = op.gates() * op.units;
  biases = reshape(biases, {op.directions(), 2 * width});
  const Index merged = op.resets_product ? width - op.units : width;
  const Value both = slice(biases, 1, 0, merged) + slice(biases, 1, width, width + merged);
  const Value sum = call("Concat", {both, slice(biases, 1, merged, width)}, {{"axis", 1}});
  projected = projected + reshape(sum, {op.directions() * width});
  return op.resets_product ? slice(biases, 1, width + merged, 2 * width) : Value();
}

ValueList define_layer(Call& call, Cell cell) {
  const auto op = std::make_shared<Recurrent>(read_settings(call, cell));
  const Index width = op->gates() * op->units;
  expect_layer_shape(call[0], "X", Shape::filled(3, Shape::dynamic));
  expect_layer_shape(call[1], "W", {op->directions(), width, Shape::dynamic});
  expect_layer_shape(call[3], "B", {op->directions(), 2 * width});

  const DataType type = call[0].type();
  require_float(type);
  const bool is_batch_first = call.attributes.flag("layout");
  const auto wide = [&](Value value) {
    return value && is_16_bit_float(value.type()) ? cast(value, DataType::F32) : value;
  };
  const auto batch_second = [&](Value value) {
    return value && is_batch_first ? transpose(value, {1, 0, 2}) : value;
  };

  // Without a rank, the biases would not be fused.
  const Value x = with_rank(call[0], 3);
  MatMul projection;
  projection.weights_are_transposed = true;
  Value projected = emit(
      projection,
      {batch_second(wide(x)), reshape(wide(call[1]), {op->directions() * width, Shape::dynamic})});
  const Value inner_bias = call[3] ? add_biases(*op, wide(call[3]), projected) : Value();
  ValueList results = call.builder.add_node(
      op,
      {projected, wide(call[2]), inner_bias, call[4], batch_second(wide(call[5])),
       batch_second(wide(call[6])), wide(call[7])},
      op->results() + 1);
  results.resize(op->results());
  if (is_batch_first) results[0] = transpose(results[0], {2, 0, 1, 3});
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = cast(i == 0 ? results[i] : batch_second(results[i]), type);
  }
  return results;
}

}  // namespace

DefinitionTable recurrent_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"GRU", 3, 6, [](Call& call) { return define_layer(call, Cell::Gru); }},
      {"LSTM", 3, 8, [](Call& call) { return define_layer(call, Cell::Lstm); }},
      {"RNN", 3, 6, [](Call& call) { return define_layer(call, Cell::Rnn); }},
  });
  return definitions;
}

}  // namespace muntin::ops
