#include "gles/launches/elements.hpp"
#include "gles/lower/shader_paths.hpp"
#include "ops/arithmetic.hpp"
#include "ops/concat.hpp"
#include "ops/reduction.hpp"
#include "ops/rotary.hpp"
#include "ops/unary.hpp"

/// @file
/// Fused operators that have no shader of their own, spelled out in those that have.

namespace muntin::gles {
namespace {

/// Takes the steps of a composition, to lower them or only to learn whether the GPU can. What
/// passes between them is F32, however other tensors are stored.
class Speller {
 public:
  explicit Speller(const Site& site) : operands_(site.views), site_(&site) {}
  explicit Speller(const Candidate& candidate)
      : operands_(candidate.views), context_(&candidate.context) {}

  bool is_accepted() const { return is_accepted_; }

  Operand input(int index) const {
    if (!operands_.has(index)) return {};
    return site_ != nullptr ? site_->inputs[index] : Operand{.info = operands_.info(index)};
  }

  Operand literal(double number) const {
    const auto tensor = scalar_tensor(static_cast<float>(number));
    return site_ != nullptr ? site_->assembler.constant(tensor) : Operand{.info = tensor.info()};
  }

  /// `axes`, if given, is the operator's last input.
  Operand step(const ops::Operator& op, const std::vector<Operand>& inputs,
               const ConstTensorView& axes = {}) {
    std::vector<ConstTensorView> operands;
    operands.reserve(inputs.size() + 1);
    for (const Operand& input : inputs) {
      operands.emplace_back(nullptr, TensorInfo(input.shape(), DataType::F32));
    }
    if (!axes.info().empty()) operands.push_back(axes);
    const ops::InfoList outputs = op.infer(operands);
    if (site_ == nullptr) {
      is_accepted_ = is_accepted_ && accepts(op, {operands, outputs, *context_});
      return {.info = outputs[0]};
    }
    Assembler& assembler = site_->assembler;
    return lower_node(op,
                      {assembler, operands, inputs, outputs, {assembler.scratch(outputs[0])}})[0];
  }

  /// `a` itself if `b` is left out.
  Operand step(ArithmeticOperation operation, const Operand& a, const Operand& b) {
    return b ? step(ops::Arithmetic(operation), {a, b}) : a;
  }

  /// `b` where that is given and not zero, and `a` elsewhere.
  Operand overlaid(const Operand& a, const Operand& b) {
    if (!b || site_ == nullptr) return step(ArithmeticOperation::Add, a, b);
    Assembler& assembler = site_->assembler;
    const Operand result = assembler.scratch({broadcast(a.shape(), b.shape()), DataType::F32});
    add_overlay(assembler, a, assembler.arranged(b, Arrangement::Any), result);
    return result;
  }

 private:
  ops::InputViews operands_;
  const Site* site_ = nullptr;
  const Context* context_ = nullptr;
  bool is_accepted_ = true;
};

Operand spell(const ops::LayerNorm& op, Speller& speller) {
  using enum ArithmeticOperation;
  const Operand x = speller.input(ops::LayerNorm::data);
  const int rank = x.info.rank();
  const Dims axes = subshape(identity_order(rank), resolve_axis(op.axis, rank), rank);
  const auto mean = [&](const Operand& terms) {
    return speller.step(ops::Reduce(Reduction::Mean), {terms}, {axes.begin(), Shape{axes.rank()}});
  };
  const Operand centred = op.centres ? speller.step(Sub, x, mean(x)) : x;
  const Operand variance = mean(speller.step(Mul, centred, centred));
  const Operand deviation =
      speller.step(ops::Unary({Activation::Function::Sqrt}),
                   {speller.step(Add, variance, speller.literal(op.epsilon))});
  const Operand scaled = speller.step(Mul, speller.step(Div, centred, deviation),
                                      speller.input(ops::LayerNorm::scale));
  return speller.step(Add, scaled, speller.input(ops::LayerNorm::bias));
}

Operand spell(const ops::ScaleShift& /*op*/, Speller& speller) {
  const Operand scaled = speller.step(ArithmeticOperation::Mul, speller.input(0), speller.input(1));
  return speller.step(ArithmeticOperation::Add, scaled, speller.input(2));
}

Operand spell(const ops::Rotary& op, Speller& speller) {
  using enum ArithmeticOperation;
  const Operand x = speller.input(ops::Rotary::data);
  const auto factors = [&](int input) {
    const Shape shape = speller.input(input).shape();
    return speller.input(input).as({shape[0], 1, shape[1], 1, shape[2]});
  };
  const Operand cosines = factors(ops::Rotary::cosines);
  const Operand sines = factors(ops::Rotary::sines);
  const Index pairs = cosines.shape()[-1];
  // [batch, heads, positions, 2, pairs], or the last two swapped if the pairs are interleaved.
  const Operand head = x.view(slab(x.info, 3, 0, 2 * pairs));
  const Shape rows = subshape(x.shape(), 0, 3);
  const Operand halves =
      head.as(concatenated(rows, op.is_interleaved ? Shape{pairs, 2} : Shape{2, pairs}));
  const int axis = op.is_interleaved ? 4 : 3;
  const auto product = [&](Index half, const Operand& factor) {
    return speller.step(Mul, halves.view(slab(halves.info, axis, half, 1)),
                        op.is_interleaved ? factor.view(matrix_transposed(factor.info)) : factor);
  };
  Operand turned =
      speller
          .step(ops::Concat(axis), {speller.step(Sub, product(0, cosines), product(1, sines)),
                                    speller.step(Add, product(0, sines), product(1, cosines))})
          .as(head.shape());
  if (head.shape() == x.shape()) return turned;
  return speller.step(ops::Concat(3),
                      {turned, x.view(slab(x.info, 3, 2 * pairs, x.shape()[3] - (2 * pairs)))});
}

Operand spell(const ops::Attention& /*op*/, Speller& speller) {
  using enum ArithmeticOperation;
  using ops::Attention;
  const Operand queries =
      speller.step(Mul, speller.input(Attention::queries), speller.input(Attention::scale));
  const Operand scores =
      speller.overlaid(speller.step(ops::MatMul(), {queries, speller.input(Attention::keys)}),
                       speller.input(Attention::fills));
  const Operand weights = speller.step(ops::Softmax(false, -1),
                                       {speller.step(Add, scores, speller.input(Attention::mask))});
  return speller.step(ops::MatMul(), {weights, speller.input(Attention::values)});
}

template <class Op>
bool accepts_spelling(const Op& op, const Candidate& candidate) {
  Speller speller(candidate);
  spell(op, speller);
  return candidate.views.type(0) == DataType::F32 && speller.is_accepted();
}

template <class Op>
Lowered lower_spelling(const Op& op, const Site& site) {
  Speller speller(site);
  return {spell(op, speller)};
}

}  // namespace

bool accepts_layer_norm(const ops::LayerNorm& op, const Candidate& candidate) {
  return accepts_spelling(op, candidate);
}

Lowered lower_layer_norm(const ops::LayerNorm& op, const Site& site) {
  return lower_spelling(op, site);
}

bool accepts_scale_shift(const ops::ScaleShift& op, const Candidate& candidate) {
  return accepts_spelling(op, candidate);
}

Lowered lower_scale_shift(const ops::ScaleShift& op, const Site& site) {
  return lower_spelling(op, site);
}

bool accepts_rotary(const ops::Rotary& op, const Candidate& candidate) {
  return accepts_spelling(op, candidate);
}

Lowered lower_rotary(const ops::Rotary& op, const Site& site) { return lower_spelling(op, site); }

/// A guard depends on NaN and infinities, which OpenGL ES does not promise. Without a mask, only
/// scores that have overflowed could set it off.
bool accepts_attention(const ops::Attention& op, const Candidate& candidate) {
  const bool is_masked =
      candidate.views.has(ops::Attention::mask) || candidate.views.has(ops::Attention::fills);
  const bool needs_guard = op.guard != ops::Attention::Guard::None && is_masked;
  return !needs_guard && accepts_spelling(op, candidate);
}

Lowered lower_attention(const ops::Attention& op, const Site& site) {
  return lower_spelling(op, site);
}

}  // namespace muntin::gles
