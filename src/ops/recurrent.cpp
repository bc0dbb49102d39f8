#include "ops/recurrent.hpp"

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "core/tensor_views.hpp"
#include "ops/dynamic_quantization.hpp"
#include "ops/elements.hpp"
#include "ops/unary.hpp"

namespace muntin::ops {
namespace {

/// One sequence in one direction, in float64.
class Recurrence {
 public:
  static TensorInfo scratch_info(const Recurrent& op) { return {{5, op.units}, DataType::F64}; }

  Recurrence(const Recurrent& op, const InputViews& inputs, Index direction, Index sequence,
             double* scratch)
      : op_(op),
        inputs_(inputs),
        direction_(direction),
        sequence_(sequence),
        batch_(inputs.shape(Recurrent::projected)[1]),
        functions_(op.functions[direction]),
        hidden_(scratch, op.units),
        previous_(scratch + op.units, op.units),
        cell_(scratch + (2 * op.units), op.units),
        reset_(scratch + (3 * op.units), op.units),
        reset_state_(scratch + (4 * op.units), op.units) {
    for (Index unit = 0; unit < op.units; ++unit) {
      hidden_[unit] = or_zero(Recurrent::initial_hidden, state_offset(unit));
      cell_[unit] = or_zero(Recurrent::initial_cell, state_offset(unit));
    }
  }

  void run(Results outputs) {
    const Index steps = inputs_.shape(Recurrent::projected)[0];
    const Index length = inputs_.has(Recurrent::lengths)
                             ? integer_at(inputs_[Recurrent::lengths], sequence_)
                             : steps;
    checked_length(length, steps);
    for (Index done = 0; done < steps; ++done) {
      step_ = op_.goes_back(direction_) ? steps - 1 - done : done;
      if (step_ < length) advance();
      for (Index unit = 0; unit < op_.units; ++unit) {
        set_real(outputs[0], (step_ * outputs[1].info().elements()) + state_offset(unit),
                 step_ < length ? hidden_[unit] : 0);
      }
    }
    for (Index unit = 0; unit < op_.units; ++unit) {
      set_real(outputs[1], state_offset(unit), hidden_[unit]);
      if (op_.results() > 2) set_real(outputs[2], state_offset(unit), cell_[unit]);
    }
  }

 private:
  Index state_offset(Index unit) const {
    return (((direction_ * batch_) + sequence_) * op_.units) + unit;
  }
  Index row_of(Index gate, Index unit) const {
    return (((direction_ * op_.gates()) + gate) * op_.units) + unit;
  }
  double or_zero(int input, Index offset) const {
    return inputs_.has(input) ? real_at(inputs_[input], offset) : 0;
  }

  double product(Index gate, Index unit, std::span<const double> state) const {
    double sum = 0;
    for (Index k = 0; k < op_.units; ++k) {
      sum += state[k] * real_at(inputs_[Recurrent::weights], (row_of(gate, unit) * op_.units) + k);
    }
    return sum;
  }

  /// A gate's value, from what the state adds to the projected input.
  double open(const Recurrent::Gate& function, Index gate, Index unit, double from_state) const {
    const Index row = ((step_ * batch_) + sequence_) * inputs_.shape(Recurrent::projected)[2];
    const double sum =
        from_state + real_at(inputs_[Recurrent::projected], row + row_of(gate, unit));
    const double bound = op_.clip.value_or(std::numeric_limits<float>::infinity());
    return function(std::clamp(sum, -bound, bound));
  }

  void advance() {
    std::ranges::copy(hidden_, previous_.begin());
    switch (op_.cell) {
      case Recurrent::Cell::Rnn: return advance_rnn();
      case Recurrent::Cell::Gru: return advance_gru();
      case Recurrent::Cell::Lstm: return advance_lstm();
    }
  }

  void advance_rnn() {
    for (Index unit = 0; unit < op_.units; ++unit) {
      hidden_[unit] = open(functions_[0], 0, unit, product(0, unit, previous_));
    }
  }

  void advance_gru() {
    const auto& [f, g, unused] = functions_;
    for (Index unit = 0; unit < op_.units; ++unit) {
      reset_[unit] = open(f, 1, unit, product(1, unit, previous_));
      reset_state_[unit] = reset_[unit] * previous_[unit];
    }
    for (Index unit = 0; unit < op_.units; ++unit) {
      const double bias = or_zero(Recurrent::inner_bias, (direction_ * op_.units) + unit);
      const double from_state = op_.resets_product
                                    ? reset_[unit] * (product(2, unit, previous_) + bias)
                                    : product(2, unit, reset_state_);
      const double update = open(f, 0, unit, product(0, unit, previous_));
      hidden_[unit] = ((1 - update) * open(g, 2, unit, from_state)) + (update * previous_[unit]);
    }
  }

  void advance_lstm() {
    if (op_.quantizes_state) round_dynamically(previous_);
    for (Index unit = 0; unit < op_.units; ++unit) {
      double& cell = cell_[unit];
      const auto peeping = [&](Index gate) {
        const Index offset = (((direction_ * 3) + gate) * op_.units) + unit;
        const double peep = inputs_.has(Recurrent::peepholes)
                                ? real_at(inputs_[Recurrent::peepholes], offset) * cell
                                : 0;
        return open(functions_[0], gate, unit, product(gate, unit, previous_) + peep);
      };
      const double input = peeping(0);
      const double forget = op_.couples_gates ? 1 - input : peeping(2);
      cell = (forget * cell) + (input * open(functions_[1], 3, unit, product(3, unit, previous_)));
      if (op_.cell_clip) cell = activate(Activation::clamp(-*op_.cell_clip, *op_.cell_clip), cell);
      hidden_[unit] = peeping(1) * functions_[2](cell);
    }
  }

  const Recurrent& op_;
  const InputViews& inputs_;
  Index direction_;
  Index sequence_;
  Index batch_;
  const std::array<Recurrent::Gate, 3>& functions_;
  Index step_ = 0;
  std::span<double> hidden_;
  std::span<double> previous_;
  std::span<double> cell_;
  /// A GRU's reset gate, and its product with the previous state.
  std::span<double> reset_;
  std::span<double> reset_state_;
};

}  // namespace

double Recurrent::Gate::operator()(double x) const {
  return (scale * activate(activation, slope * x)) + shift;
}

Index checked_length(Index length, Index steps) {
  require(length >= 0 && length <= steps, "a sequence has the length {}, but there are {} steps",
          length, steps);
  return length;
}

std::string Recurrent::name() const {
  return cell == Cell::Lstm ? "LSTM" : cell == Cell::Gru ? "GRU" : "RNN";
}

InfoList Recurrent::infer(const InputViews& inputs) const {
  const DataType type = inputs.type(projected);
  require_float(type);
  require(inputs.info(projected).rank() == 3, "the input must have 3 axes, not {}",
          inputs.info(projected).rank());
  const Index steps = inputs.shape(projected)[0];
  const Index batch = inputs.shape(projected)[1];
  const Shape state{directions(), batch, units};
  const auto check = [&](int input, std::string_view role, const TensorInfo& wanted) {
    if (!inputs.has(input)) return;
    require(inputs.type(input) == wanted.type() && inputs.shape(input) == wanted.shape(),
            "{} must be {}, not {}", role, wanted, inputs.info(input));
  };
  check(weights, "R", {{directions(), gates() * units, units}, type});
  check(projected, "the product of X and W",
        {{steps, batch, directions() * gates() * units}, type});
  check(inner_bias, "the last part of B", {{directions(), units}, type});
  check(lengths, "sequence_lens", {{batch}, DataType::S32});
  check(initial_hidden, "initial_h", {state, type});
  check(initial_cell, "initial_c", {state, type});
  check(peepholes, "P", {{directions(), 3 * units}, type});
  InfoList infos(results(), {state, type});
  infos[0] = {concatenated({steps}, state), type};
  infos.push_back(Recurrence::scratch_info(*this));
  return infos;
}

void Recurrent::evaluate(const InputViews& inputs, Results outputs) const {
  for (Index index = 0; index < directions(); ++index) {
    for (Index sequence = 0; sequence < inputs.shape(projected)[1]; ++sequence) {
      Recurrence(*this, inputs, index, sequence, data_of<double>(outputs.back())).run(outputs);
    }
  }
}

PartialInfo Recurrent::partial_info(PartialInfoList inputs, int output) const {
  if (output == results()) return PartialInfo::of_rank(DataType::F64, 2);
  return PartialInfo::of_rank(inputs[projected].type, output == 0 ? 4 : 3);
}

}  // namespace muntin::ops
