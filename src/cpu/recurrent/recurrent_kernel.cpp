#include "cpu/recurrent/recurrent_kernel.hpp"

#include "core/interruption.hpp"
#include "cpu/kernels/range.hpp"
#include "muntin/cpu/arithmetic_kernel.hpp"
#include "ops/dynamic_quantization.hpp"

namespace muntin::cpu {
namespace {

using ops::Recurrent;

ElementwiseFunction elementwise_for(Isa isa, ArithmeticOperation operation) {
  return ArithmeticKernel::get_implementation({DataType::F32, isa, operation})->function;
}

/// A row of work holds the gates, and one more vector.
Index work_width(const Recurrent& op) { return (op.gates() + 1) * op.units; }

}  // namespace

/// Some consecutive sequences, in one direction. Their states are kept in the last results.
class RecurrentKernel::Sequences {
 public:
  Sequences(const RecurrentKernel& kernel, const TensorPack& tensors, Index direction, Range rows,
            const CpuInfo& cpu)
      : kernel_(kernel),
        op_(kernel.op_),
        cpu_(cpu),
        units_(op_.units),
        direction_(direction),
        first_((direction * kernel.batch_) + rows.first),
        count_(rows.count),
        functions_(op_.functions[direction]),
        projected_{source(tensors), op_.directions() * op_.gates() * units_},
        early_weights_(panels(tensors, src_slot(Recurrent::weights))),
        late_weights_(panels(tensors, late_weights)),
        inner_bias_(shared_row(tensors, Recurrent::inner_bias, units_)),
        peepholes_(shared_row(tensors, Recurrent::peepholes, 3 * units_)),
        history_(own_rows(tensors, results[0], units_)),
        hidden_(own_rows(tensors, results[1], units_)),
        cell_(own_rows(tensors, results[2], units_)),
        work_(own_rows(tensors, work, work_width(op_))) {
    projected_ = projected_.from(rows.first, direction * op_.gates() * units_);
  }

  void start(const TensorPack& tensors) const {
    for (const auto& [state, input] : {std::pair(hidden_, Recurrent::initial_hidden),
                                       std::pair(cell_, Recurrent::initial_cell)}) {
      if (const float* initial = source(tensors, src_slot(input))) {
        std::copy_n(initial + (first_ * units_), count_ * units_, state.data);
      } else if (state.data != nullptr) {
        std::fill_n(state.data, count_ * units_, 0.0F);
      }
    }
  }

  /// They all have this length.
  void run(Index length) const {
    for (Index done = 0; done < kernel_.steps_; ++done) {
      allow_interruption(static_cast<double>(count_ * units_ * units_) / 2);
      const Index step = op_.goes_back(direction_) ? kernel_.steps_ - 1 - done : done;
      float* result = history_[step * op_.directions() * kernel_.batch_];
      if (step >= length) {
        std::fill_n(result, count_ * units_, 0.0F);
        continue;
      }
      const In projected = projected_.from(step * kernel_.batch_, 0);
      switch (op_.cell) {
        case Recurrent::Cell::Rnn: advance_rnn(projected); break;
        case Recurrent::Cell::Gru: advance_gru(projected); break;
        case Recurrent::Cell::Lstm: advance_lstm(projected); break;
      }
      std::copy_n(hidden_.data, count_ * units_, result);
    }
  }

 private:
  using In = micro::Rows<const float>;
  using Out = micro::Rows<float>;

  const std::byte* panels(const TensorPack& tensors, Slot slot) const {
    const ConstTensorView* packed = tensors.get_const_tensor(slot);
    if (packed == nullptr) return nullptr;
    return data_of<std::byte>(*packed) + (direction_ * packed->info().strides()[0]);
  }
  In shared_row(const TensorPack& tensors, int input, Index width) const {
    return {In{source(tensors, src_slot(input)), width}.from(direction_, 0).data, 0};
  }
  Out own_rows(const TensorPack& tensors, Slot slot, Index width) const {
    const TensorView* tensor = tensors.get_tensor(slot);
    return Out{tensor != nullptr ? data_of<float>(*tensor) : nullptr, width}.from(first_, 0);
  }
  Out gate(Index index) const { return work_.from(0, index * units_); }

  /// dst = a·weights + bias + addend, for `gates` gates.
  void gemm(In a, const std::byte* weights, Index gates, const float* bias, In addend,
            Out dst) const {
    kernel_.gemm_({a, weights, bias, addend, dst, {count_, gates * units_}}, cpu_);
  }

  void combine(ElementwiseFunction function, In a, In b, Out dst) const {
    function({{a.data, a.stride}, {b.data, b.stride}, {dst.data, dst.stride}, count_, units_});
  }
  void add(In a, In b, Out dst) const { combine(kernel_.add_, a, b, dst); }
  void subtract(In a, In b, Out dst) const { combine(kernel_.subtract_, a, b, dst); }
  void multiply(In a, In b, Out dst) const { combine(kernel_.multiply_, a, b, dst); }

  /// Turns the sums of some gates into their values, by f or g.
  void open(int function, Out sums, Index gates, Out dst) const {
    const micro::Extent extent{count_, gates * units_};
    if (op_.clip) kernel_.unary_(Activation::clamp(-*op_.clip, *op_.clip), sums, sums, extent);
    kernel_.unary_(functions_[function].activation, sums, dst, extent);
  }

  /// dst = from + share·(to − from). It spoils `to`.
  void blend(In from, Out to, In share, Out dst) const {
    subtract(to, from, to);
    multiply(to, share, to);
    add(from, to, dst);
  }

  void advance_rnn(In projected) const {
    gemm(hidden_, early_weights_, 1, nullptr, projected, gate(0));
    open(0, gate(0), 1, hidden_);
  }

  void advance_gru(In projected) const {
    const Out update = gate(0);
    const Out reset = gate(1);
    const Out candidate = gate(2);
    const In projected_candidate = projected.from(0, 2 * units_);
    gemm(hidden_, early_weights_, 2, nullptr, projected, update);
    if (op_.resets_product) gemm(hidden_, late_weights_, 1, inner_bias_.data, {}, candidate);
    open(0, update, 2, update);
    if (op_.resets_product) {
      multiply(candidate, reset, candidate);
      add(candidate, projected_candidate, candidate);
    } else {
      multiply(hidden_, reset, reset);
      gemm(reset, late_weights_, 1, nullptr, projected_candidate, candidate);
    }
    open(1, candidate, 1, candidate);
    blend(candidate, hidden_, update, hidden_);
  }

  void open_peeping(Index index) const {
    const Out spare = gate(4);
    multiply(peepholes_.from(0, index * units_), cell_, spare);
    add(gate(index), spare, gate(index));
    open(0, gate(index), 1, gate(index));
  }

  void advance_lstm(In projected) const {
    const Out input = gate(0);
    const Out output = gate(1);
    const Out forget = gate(2);
    const Out candidate = gate(3);
    for (Index row = 0; op_.quantizes_state && row < count_; ++row) {
      ops::round_dynamically(std::span(hidden_[row], units_));
    }
    gemm(hidden_, early_weights_, 4, nullptr, projected, input);
    if (peepholes_.data != nullptr) {
      open_peeping(0);
      open_peeping(2);
    } else {
      open(0, input, 3, input);
    }
    open(1, candidate, 1, candidate);
    if (op_.couples_gates) {
      blend(cell_, candidate, input, cell_);
    } else {
      multiply(cell_, forget, cell_);
      multiply(candidate, input, candidate);
      add(cell_, candidate, cell_);
    }
    if (const std::optional<float> bound = op_.cell_clip) {
      kernel_.unary_(Activation::clamp(-*bound, *bound), cell_, cell_, {count_, units_});
    }
    if (peepholes_.data != nullptr) open_peeping(1);
    kernel_.unary_(functions_[2].activation, cell_, hidden_, {count_, units_});
    multiply(hidden_, output, hidden_);
  }

  const RecurrentKernel& kernel_;
  const Recurrent& op_;
  const CpuInfo& cpu_;
  Index units_;
  Index direction_;
  /// Among the rows of a state, in all directions.
  Index first_;
  Index count_;
  const std::array<Recurrent::Gate, 3>& functions_;
  In projected_;
  const std::byte* early_weights_;
  const std::byte* late_weights_;
  In inner_bias_;
  In peepholes_;
  Out history_;
  Out hidden_;
  Out cell_;
  Out work_;
};

TensorInfo RecurrentKernel::work_info(const Recurrent& op, const TensorInfo& history) {
  return {{op.directions(), history.shape()[2], work_width(op)}, DataType::F32};
}

RecurrentKernel::RecurrentKernel(Isa isa, const Recurrent& op, const Shape& history,
                                 Scheduler& scheduler)
    : op_(op),
      steps_(history[0]),
      batch_(history[2]),
      gemm_(isa, scheduler, {batch_, op.gates() * op.units}, op.units),
      unary_(micro::select(micro::unary_table(), isa).function),
      add_(elementwise_for(isa, ArithmeticOperation::Add)),
      subtract_(elementwise_for(isa, ArithmeticOperation::Sub)),
      multiply_(elementwise_for(isa, ArithmeticOperation::Mul)) {
  const auto sums = static_cast<double>(steps_) * static_cast<double>(op.gates() * op.units);
  set_up({.name = text("RecurrentKernel/{}", gemm_.name()),
          .window = Window(Shape{op.directions(), batch_}),
          .cycles = sums * (2 + (static_cast<double>(op.units) / 16)),
          .effort = {sums * static_cast<double>(op.units * op.directions() * batch_)}});
}

void RecurrentKernel::execute(const TensorPack& tensors, const Window& window,
                              const ThreadInfo& info) const {
  const auto* lengths = source<std::int32_t>(tensors, src_slot(Recurrent::lengths));
  const auto length_of = [&](Index row) {
    return lengths != nullptr ? ops::checked_length(lengths[row], steps_) : steps_;
  };
  const Range rows(window[Window::X]);
  for (Index direction = window[Window::Y].start; direction < window[Window::Y].end; ++direction) {
    for (Index first = rows.first, end = first; first < rows.end(); first = end) {
      while (end < rows.end() && length_of(end) == length_of(first)) ++end;
      const Sequences sequences(*this, tensors, direction, {first, end - first}, *info.cpu_info);
      sequences.start(tensors);
      sequences.run(length_of(first));
    }
  }
}

}  // namespace muntin::cpu
