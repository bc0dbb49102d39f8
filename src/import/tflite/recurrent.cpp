// Recurrent layers. They compute in F32 whatever their types, and keep their state so.

#include "ops/recurrent.hpp"

#include <array>

#include "core/tensor_views.hpp"
#include "graph/loop.hpp"
#include "import/tflite/subgraph.hpp"
#include "ops/any_rank.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/generators.hpp"
#include "ops/layer_norm.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"
#include "ops/unary.hpp"

namespace muntin::tflite {
namespace {

using ops::Recurrent;

/// An input that a layer reads, and replaces for the next run.
class LayerState {
 public:
  LayerState(const Node& node, int input)
      : variables_(node.subgraph().context().variables),
        name_(node.subgraph().tensors().name(node.index_of(input))) {
    const Tensors& tensors = node.subgraph().tensors();
    require(tensors.is_variable(node.index_of(input)), "input {} must be a variable tensor", input);
    if (!node.subgraph().is_main()) {
      fail(ErrorCode::Unsupported, "a layer with state is supported only in the main subgraph");
    }
    variables_.initialise(name_,
                          zeros({tensors.declared_shape(node.index_of(input)), DataType::F32}));
  }

  /// As [batch, size].
  Value read(Value size) const {
    return ops::with_rank(
        ops::reshape(variables_.read(name_), joined({size.literal(Dims{-1}), size})), 2);
  }
  void assign(Value next) const {
    variables_.assign(name_, ops::reshape(next, ops::shape_of(variables_.read(name_))));
  }

 private:
  Variables& variables_;
  std::string name_;
};

/// x · weightsᵀ + bias.
Value project(Value x, Value weights, Value bias = {}) {
  ops::MatMul op;
  op.weights_are_transposed = true;
  const Value sums = ops::emit(op, {x, weights});
  return bias ? sums + bias : sums;
}

/// An integer bias has the scale that its tensor declares.
Value real_bias(const Node& node, int input) {
  if (!node.has(input)) return {};
  const Value bias = ops::cast(node.stored(input), DataType::F32);
  const std::vector scales = node.subgraph().tensors().declared_scales(node.index_of(input));
  return scales.empty() ? bias : bias * scales[0];
}

Value clipped(Value x, float bound) {
  return bound > 0 ? ops::unary(Activation::clamp(-bound, bound), x) : x;
}

/// A layer's pass over [steps, batch, inputs].
struct Pass {
  /// The input of its first weights, and that of its first state.
  int weights;
  int state;
  bool goes_back = false;
};

Recurrent recurrence_of(Recurrent::Cell cell, const Pass& pass, Value recurrent_weights) {
  const ops::PartialInfo known = recurrent_weights.partial_info();
  if (!known.is_static() || known.rank() != 2) {
    fail(ErrorCode::Unsupported, "its recurrent weights must be a matrix of a known shape");
  }
  Recurrent op;
  op.cell = cell;
  op.units = (*known.shape)[1];
  require(op.units > 0, "it has no units");
  if (pass.goes_back) op.direction = Recurrent::Direction::Reverse;
  return op;
}

/// Returns [steps, batch, units].
Value add_recurrence(const Node& node, const Pass& pass, const Recurrent& op, Value projected,
                     Value weights, Value peepholes = {}) {
  const auto one_way = [](Value x) { return x ? ops::unsqueeze(x, {0}) : x; };
  ValueList inputs{projected, one_way(weights), {}, {}, {}, {}, one_way(peepholes)};
  for (int i = 0; i + 1 < op.results(); ++i) {
    inputs[Recurrent::initial_hidden + i] =
        one_way(LayerState(node, pass.state + i).read(weights.literal(Dims{op.units})));
  }
  const ValueList results =
      weights.builder().add_node(std::make_shared<Recurrent>(op), inputs, op.results() + 1);
  for (int i = 0; i + 1 < op.results(); ++i)
    LayerState(node, pass.state + i).assign(results[1 + i]);
  return ops::squeeze(results[0], {1});
}

Value add_rnn(const Node& node, const Pass& pass, Value x, file::Fused activation) {
  const Value weights = node.real_weights(pass.weights + 1);
  Recurrent op = recurrence_of(Recurrent::Cell::Rnn, pass, weights);
  op.functions[0][0].activation = activation_of(activation);
  return add_recurrence(
      node, pass, op,
      project(x, node.real_weights(pass.weights), real_bias(node, pass.weights + 2)), weights);
}

/// The weights of an LSTM's pass, with the gates in `Recurrent`'s order: input, output, forget,
/// cell.
struct Lstm {
  template <class Options>
  Lstm(const Node& node, const Pass& pass, const Options& options)
      : activation(activation_of(options.activation())),
        cell_clip(options.cell_clip()),
        projection_clip(options.projection_clip()) {
    const auto real = [&](int input) { return node.real_weights(input); };
    // Without an input gate of its own, that is 1 − σ(forget), which is σ(−forget).
    const bool is_coupled = !node.has(pass.weights);
    const auto gates = [&](int first, int output, const auto& read) {
      ValueList parts{is_coupled ? read(first + 1) * -1 : read(first), read(output),
                      read(first + 1)};
      if (output == first + 3) parts.push_back(read(first + 2));
      return joined(parts);
    };
    const int first = pass.weights;
    weights = gates(first, first + 3, real);
    recurrent = gates(first + 4, first + 7, real);
    if (node.has(first + 9)) peepholes = gates(first + 8, first + 10, real);
    bias = gates(first + 11, first + 14, [&](int input) { return real_bias(node, input); });
    if (node.has(first + 15)) projection = real(first + 15);
    projection_bias = real_bias(node, first + 16);
    if (node.inputs().size() == 24 && node.has(21)) {
      // The sums of a coupled input gate have changed their sign already.
      gains = joined({real(is_coupled ? 21 : 20), real(23), real(21), real(22)});
    }
    // An int16 cell state saturates.
    const std::vector scales =
        node.subgraph().tensors().declared_scales(node.index_of(pass.state + 1));
    if (!scales.empty() && (cell_clip <= 0 || cell_clip > 32767 * scales[0]))
      cell_clip = 32767 * scales[0];
  }

  Value weights;
  Value recurrent;
  Value bias;
  Value peepholes;
  Value projection;
  Value projection_bias;
  /// Of each gate's layer normalisation, which then adds the bias.
  Value gains;
  Activation activation;
  float cell_clip;
  float projection_clip;
};

/// With a projection or normalised gates, the steps are spelled out in a loop.
Value add_lstm_loop(const Node& node, const Pass& pass, const Lstm& lstm, Value projected) {
  const LayerState hidden_state(node, pass.state);
  const LayerState cell_state(node, pass.state + 1);
  graph::LoopBuilder loop(node.subgraph().builder(), ops::axis_size(projected, 0), {});
  const Value hidden = loop.start_from(hidden_state.read(ops::axis_size(lstm.recurrent, 1)));
  const Value cell = loop.start_from(cell_state.read(ops::axis_size(lstm.recurrent, 0) / 4));
  const Value step = pass.goes_back ? loop.iteration() * -1 + -1 : loop.iteration();
  const Value sums = project(hidden, loop.capture(lstm.recurrent),
                             call("Gather", {loop.capture(projected), step}));
  const auto gate = [&](int which, Value peeped) {
    const auto part = [&](Value all, int count) {
      return call_many("Split", count, all, {{"axis", -1}})[which];
    };
    Value sum = part(sums, 4);
    if (lstm.peepholes && peeped) sum = sum + loop.capture(part(lstm.peepholes, 3)) * peeped;
    if (lstm.gains) {
      sum = ops::emit(ops::LayerNorm(true, -1, 1e-8),
                      {sum, loop.capture(part(lstm.gains, 4)), loop.capture(part(lstm.bias, 4))});
    }
    return peeped ? call("Sigmoid", sum) : ops::unary(lstm.activation, sum);
  };
  const Value next_cell =
      clipped(gate(2, cell) * cell + gate(0, cell) * gate(3, {}), lstm.cell_clip);
  Value next = gate(1, next_cell) * ops::unary(lstm.activation, next_cell);
  if (lstm.projection) {
    next = clipped(project(next, loop.capture(lstm.projection), loop.capture(lstm.projection_bias)),
                   lstm.projection_clip);
  }
  const std::array at{loop.carry(next, hidden), loop.carry(next_cell, cell), loop.stack(next)};
  const ValueList results = std::move(loop).finish();
  hidden_state.assign(results[at[0]]);
  cell_state.assign(results[at[1]]);
  return pass.goes_back ? ops::reversed(results[at[2]], {0}) : results[at[2]];
}

template <class Options>
Value add_lstm(const Node& node, const Pass& pass, Value x, const Options& options) {
  const Lstm lstm(node, pass, options);
  const Value projected = project(x, lstm.weights, lstm.gains ? Value() : lstm.bias);
  if (lstm.projection || lstm.gains) return add_lstm_loop(node, pass, lstm, projected);
  Recurrent op = recurrence_of(Recurrent::Cell::Lstm, pass, lstm.recurrent);
  op.functions[0] = {{{{Activation::Function::Sigmoid}}, {lstm.activation}, {lstm.activation}}};
  if (lstm.cell_clip > 0) op.cell_clip = lstm.cell_clip;
  return add_recurrence(node, pass, op, projected, lstm.recurrent, lstm.peepholes);
}

/// Between the file's order of axes and [steps, batch, ...], either way.
template <class Options>
Value time_major(Value x, const Options& options) {
  return options.is_time_major() ? ops::with_rank(x, 3) : ops::transpose(x, {1, 0, 2});
}

template <class Options>
ValueList both_ways(Value forward, Value backward, const Options& options) {
  const ValueList results{time_major(forward, options), time_major(backward, options)};
  return options.merges() ? joined(results, 2) : results;
}

void refuse_second_input(const Node& node, int input) {
  if (!node.has(input) || node.stored(input).partial_info().elements() == 0) return;
  fail(ErrorCode::Unsupported, "an auxiliary input is not supported");
}

ValueList single_rnn(const Node& node) {
  const file::Fused activation = node.options<file::Arithmetic>(file::Options::Rnn).activation();
  return ops::squeeze(add_rnn(node, {1, 4}, ops::unsqueeze(node[0], {0}), activation), {0});
}

ValueList sequence_rnn(const Node& node) {
  const auto& options = node.options<file::SequenceRnn>(file::Options::SequenceRnn);
  return time_major(add_rnn(node, {1, 4}, time_major(node[0], options), options.activation()),
                    options);
}

ValueList two_way_rnn(const Node& node) {
  const auto& options = node.options<file::TwoWayRnn>(file::Options::TwoWayRnn);
  refuse_second_input(node, 9);
  const Value x = time_major(node[0], options);
  return both_ways(add_rnn(node, {1, 4}, x, options.activation()),
                   add_rnn(node, {5, 8, true}, x, options.activation()), options);
}

ValueList single_lstm(const Node& node) {
  const auto& options = node.options<file::Lstm>(file::Options::Lstm);
  if (options.is_basic()) fail(ErrorCode::Unsupported, "the basic kernel is not supported");
  return ops::squeeze(add_lstm(node, {1, 18}, ops::unsqueeze(node[0], {0}), options), {0});
}

ValueList sequence_lstm(const Node& node) {
  const auto& options = node.options<file::SequenceLstm>(file::Options::SequenceLstm);
  if (options.is_diagonal()) fail(ErrorCode::Unsupported, "diagonal weights are not supported");
  return time_major(add_lstm(node, {1, 18}, time_major(node[0], options), options), options);
}

ValueList two_way_lstm(const Node& node) {
  const auto& options = node.options<file::TwoWayLstm>(file::Options::TwoWayLstm);
  refuse_second_input(node, 39);
  const Value x = time_major(node[0], options);
  return both_ways(add_lstm(node, {1, 35}, x, options), add_lstm(node, {18, 37, true}, x, options),
                   options);
}

/// Each filter remembers its last few features, and weighs them by their age.
ValueList svdf(const Node& node) {
  const auto& options = node.options<file::Svdf>(file::Options::Svdf);
  require(options.rank() > 0, "its rank cannot be {}", options.rank());
  const LayerState state(node, 4);
  const Value by_age = node.real_weights(2);
  const Value latest = ops::unsqueeze(project(node[0], node.real_weights(1)), {2});
  const Value batch = sizes(latest, 0, 1);
  const Value earlier =
      ops::reshape(state.read(ops::axis_size(by_age, 1)), joined({batch, ops::shape_of(by_age)}));
  const Value memory =
      joined({ops::slice(earlier, 2, 1, std::numeric_limits<Index>::max()), latest}, 2);
  state.assign(memory);
  const Value terms = ops::reshape(
      memory * by_age,
      joined({batch, batch.literal(Dims{-1}), ops::axis_size(by_age, 1) * options.rank()}));
  const Value sums = ops::squeeze(ops::reduce(Reduction::Sum, terms, {2}), {2});
  // LiteRT's integer kernel has no activation.
  const Activation activation = node.scales(0) ? Activation() : activation_of(options.activation());
  return ops::unary(activation, node.has(3) ? sums + real_bias(node, 3) : sums);
}

}  // namespace

std::span<const Row> recurrent_rows() {
  using enum file::Builtin;
  static constexpr auto rows = std::to_array<Row>({
      {BIDIRECTIONAL_SEQUENCE_LSTM, two_way_lstm},
      {BIDIRECTIONAL_SEQUENCE_RNN, two_way_rnn},
      {LSTM, single_lstm},
      {RNN, single_rnn},
      {SVDF, svdf},
      {UNIDIRECTIONAL_SEQUENCE_LSTM, sequence_lstm},
      {UNIDIRECTIONAL_SEQUENCE_RNN, sequence_rnn},
  });
  return rows;
}

}  // namespace muntin::tflite
