#include "program/reduction.hpp"
#include "cpu/kernels/extremes_kernel.hpp"
#include "cpu/kernels/fused_softmax_kernel.hpp"
#include "cpu/kernels/layer_norm_kernel.hpp"
#include "cpu/kernels/reduce_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "ops/softmax.hpp"

namespace muntin::cpu {

void add_reduce(Assembler& assembler, Reduction reduction, const Operand& src, const Operand& dst) {
  assembler.add(assembler.make<ReduceKernel>(reduction, src.info, dst.info),
                {{Slot::Src0, src}, {Slot::Dst0, dst}});
}

Lowered lower_reduce(const ops::Reduce& op, const Site& site) {
  return site.is_f32() ? program::lower_reduce(op, site) : Lowered();
}

Lowered lower_arg_reduce(const ops::ArgReduce& op, const Site& site) {
  using enum DataType;
  const DataType type = site.views.type(0);
  if (op.prefers_last || (type != F32 && type != U8 && type != S8)) return {};
  const AxisSplit split(site.views.shape(0), op.axes.single(site.views));
  const Operand lines =
      site.assembler.reshape(site.inputs[0], {split.outer, split.size, split.inner});
  const Operand src =
      site.assembler.arranged(lines.view(permuted(lines.info, {0, 2, 1})), Arrangement::Pitched)
          .as({split.outer * split.inner, split.size});
  const Operand dst = site.destination(Arrangement::Dense);
  site.assembler.add(site.assembler.make<ExtremesKernel>(op.largest, src.info, dst.info),
                     {{Slot::Src0, src}, {Slot::Dst0, dst}});
  return {dst};
}

Lowered lower_layer_norm(const ops::LayerNorm& op, const Site& site) {
  using ops::LayerNorm;
  const Shape& shape = site.outputs[0].shape();
  if (!site.is_f32() || shape != site.views.shape(LayerNorm::data)) return {};
  Assembler& assembler = site.assembler;
  const Shape matrix = op.rows_of(shape);
  const Shape row = padded_to_rank(
      subshape(shape, resolve_axis(op.axis, shape.rank()), shape.rank()), shape.rank());
  const Operand scale = site.input(LayerNorm::scale, Arrangement::Dense);
  const Operand bias = site.input(LayerNorm::bias, Arrangement::Dense);
  const auto is_one_row = [&](const Operand& parameter) {
    return !parameter || padded_to_rank(parameter.shape(), shape.rank()) == row;
  };
  const bool fuses = is_one_row(scale) && is_one_row(bias);

  const Operand src = assembler.arranged(assembler.reshape(site.inputs[LayerNorm::data], matrix),
                                         Arrangement::Rows);
  const Operand dst = site.destination(Arrangement::Dense);
  assembler.add(assembler.make<LayerNormKernel>(op, src.info, dst.as(matrix).info),
                {{Slot::Src0, src},
                 {Slot::Src1, fuses ? scale : Operand()},
                 {Slot::Src2, fuses ? bias : Operand()},
                 {Slot::Dst0, dst.as(matrix)}},
                {Slot::Src0});
  if (scale && !fuses) add_arithmetic(assembler, ArithmeticOperation::Mul, dst, scale, dst);
  if (bias && !fuses) add_arithmetic(assembler, ArithmeticOperation::Add, dst, bias, dst);
  return {dst};
}

Lowered lower_softmax(const ops::Softmax& op, const Site& site) {
  if (!site.is_f32()) return {};
  Assembler& assembler = site.assembler;
  const int axis = op.axes.single(site.views);
  Dims order = identity_order(site.outputs[0].rank());
  std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
  const bool is_last = axis == order.rank() - 1;

  const Operand input = site.inputs[0];
  const Operand src =
      assembler.arranged(input.view(permuted(input.info, order)), Arrangement::Pitched);
  const Operand dst =
      is_last ? site.destination(Arrangement::Pitched) : assembler.temporary(src.info);
  const Shape matrix{src.info.elements() / src.shape()[-1], src.shape()[-1]};
  assembler.add(
      assembler.make<FusedSoftmaxKernel>(op.is_log, src.as(matrix).info, dst.as(matrix).info),
      {{Slot::Src0, src.as(matrix)}, {Slot::Dst0, dst.as(matrix)}}, {Slot::Src0});
  return {dst.view(permuted(dst.info, inverse_order(order)))};
}

}  // namespace muntin::cpu
