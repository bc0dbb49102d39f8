#pragma once

#include "muntin/arithmetic_operation.hpp"
#include "ops/matmul.hpp"
#include "program/site.hpp"

namespace muntin::program {

/// How much of a GEMM's epilogue its main kernel can do.
enum class Fuses { Nothing, Activation, Everything };

/// What lowering a matmul and a convolution have in common: which parts of the epilogue
/// the main kernel does, and the steps for the parts that it cannot.
template <class Site>
class EpilogueLowering {
 public:
  EpilogueLowering(const ops::GemmLike& op, const Site& site, Fuses fuses) : op_(op), site_(site) {
    const Shape shape = op.unfused_shape(site.views);
    const bool fuses_residual = op.has_residual && fuses == Fuses::Everything &&
                                site.views.shape(ops::GemmLike::residual) == shape;
    is_complete_ =
        op.has_residual ? fuses_residual : fuses != Fuses::Nothing || op.activation.is_identity();
    if (fuses_residual) residual = site.input(ops::GemmLike::residual, Arrangement::Pitched);
    if (is_complete_) activation = op.activation;
    dst = is_complete_ ? site.destination(Arrangement::Pitched)
                       : site.assembler.scratch({shape, DataType::F32});
  }

  /// Adds whatever steps remain, and returns the node's result.
  Lowered finish() const {
    if (is_complete_) return {dst};
    const Operand result = site_.destination(Arrangement::Rows);
    if (op_.has_residual) {
      add_arithmetic(site_.assembler, ArithmeticOperation::Add, dst,
                     site_.input(ops::GemmLike::residual, Arrangement::Rows), result);
    }
    if (!op_.activation.is_identity()) {
      add_unary(site_.assembler, op_.activation, op_.has_residual ? result : dst, result);
    }
    return {result};
  }

  /// For the main kernel. The operands are pitched, and of the GEMM's shape.
  Operand dst;
  Operand residual;
  Activation activation;

 private:
  const ops::GemmLike& op_;
  const Site& site_;
  bool is_complete_;
};

/// What a device's `add_gemm` takes. B is [..., K, N], and it and the bias are as they were given.
struct GemmOperands {
  Operand a;
  Operand b;
  Operand bias;
  Operand residual;
  Operand dst;
};

template <class Site>
Lowered lower_matmul(const ops::MatMul& op, const Site& site) {
  auto& assembler = site.assembler;
  const Operand& data = site.inputs[ops::GemmLike::data];
  const Operand& weights = site.inputs[ops::GemmLike::weights];
  const auto [left, right] = op.matrices(data.info, weights.info);
  const Index depth = left.shape()[-1];
  const Index columns = right.shape()[-1];

  Operand a = data.view(left);
  Operand b = weights.view(right);
  Shape shape = broadcast(subshape(left.shape(), 0, left.rank() - 2),
                          subshape(right.shape(), 0, right.rank() - 2));
  shape = concatenated(shape, {left.shape()[-2], columns});
  // With one B for all batches, they are just more rows.
  if (right.elements() == depth * columns) {
    shape = {left.elements() / depth, columns};
    a = assembler.reshape(a, {shape[0], depth});
    b = b.as({depth, columns});
  }

  // Against a vector, the result's last axis is M, and so is the axis that a pitch would space.
  const bool has_columns = weights.info.rank() > 1;
  const EpilogueLowering epilogue(op, site, has_columns ? Fuses::Everything : Fuses::Activation);
  const Operand dst =
      reshaped(epilogue.dst.info, shape) ? epilogue.dst : assembler.scratch(epilogue.dst.info);
  add_gemm(assembler,
           GemmOperands{.a = assembler.arranged(a, Arrangement::Rows),
                        .b = b,
                        .bias = site.given(ops::GemmLike::bias).as({1, columns}),
                        .residual = epilogue.residual.as(shape),
                        .dst = dst.as(shape)},
           epilogue.activation);
  assembler.copy(dst, epilogue.dst);
  return epilogue.finish();
}

}  // namespace muntin::program
