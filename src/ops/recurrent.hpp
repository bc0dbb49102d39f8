#pragma once

#include <array>

#include "muntin/activation.hpp"
#include "ops/operator.hpp"

namespace muntin::ops {

/// The part of an RNN, a GRU or an LSTM that must go step by step. The GEMM of the input and its
/// weights need not, and is a MatMul before it.
///
/// With T steps, B sequences, D directions, H units, and G gates in ONNX's order, the results are
/// the hidden state of every step [T, D, B, H], the last one [D, B, H], and an LSTM's last cell
/// state. Beyond a sequence's length its state rests, and the first result is zero. One more output
/// is the reference's scratch.
struct Recurrent final : Operator {
  enum class Cell { Rnn, Gru, Lstm };
  enum class Direction { Forward, Reverse, Both };

  /// x -> scale·activation(slope·x) + shift.
  struct Gate {
    double operator()(double x) const;
    bool is_plain() const { return slope == 1 && scale == 1 && shift == 0; }

    Activation activation{};
    float slope = 1;
    float scale = 1;
    float shift = 0;
  };

  /// [T, B, D·G·H], with the biases added.
  static constexpr int projected = 0;
  /// [D, G·H, H].
  static constexpr int weights = 1;
  /// The rest are optional. [D, H]: what a GRU with `resets_product` adds to that product.
  static constexpr int inner_bias = 2;
  /// [B], of S32.
  static constexpr int lengths = 3;
  /// [D, B, H].
  static constexpr int initial_hidden = 4;
  static constexpr int initial_cell = 5;
  /// [D, 3·H].
  static constexpr int peepholes = 6;

  std::string name() const override;
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;

  Index gates() const { return cell == Cell::Lstm ? 4 : cell == Cell::Gru ? 3 : 1; }
  int results() const { return cell == Cell::Lstm ? 3 : 2; }
  Index directions() const { return direction == Direction::Both ? 2 : 1; }
  bool goes_back(Index index) const { return index == 1 || direction == Direction::Reverse; }

  Cell cell = Cell::Rnn;
  Direction direction = Direction::Forward;
  Index units = 0;
  /// For each direction, ONNX's f, g and h.
  std::array<std::array<Gate, 3>, 2> functions{};
  /// Bounds what f and g are given.
  std::optional<float> clip;
  /// Whether a GRU's reset gate scales the product of the state and the weights, not the state.
  bool resets_product = false;
  /// Whether an LSTM's forget gate is one minus its input gate.
  bool couples_gates = false;
  /// Bounds an LSTM's cell state.
  std::optional<float> cell_clip;
  /// Whether an LSTM's weights meet each sequence's state as `round_dynamically` leaves it.
  bool quantizes_state = false;
};

/// Throws unless 0 <= length <= steps.
Index checked_length(Index length, Index steps);

}  // namespace muntin::ops
