#include "program/reduction.hpp"
#include <limits>
#include "cpu/kernels/fused_softmax_kernel.hpp"
#include "cpu/kernels/layer_norm_kernel.hpp"
#include "cpu/kernels/reduce_kernel.hpp"
#include "cpu/kernels/running_sums_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "ops/cumulative.hpp"
#include "ops/softmax.hpp"

namespace muntin::cpu {

namespace {

bool has_reduce_kernel(DataType type) {
  using enum DataType;
  return type == F32 || type == S8 || type == S32 || type == S64 || type == U8;
}

/// Into how many equal parts to cut a long axis, or 1.
Index parts_of_axis(Index size) {
  constexpr Index least_size = 1024;
  for (Index parts = 32; parts >= 8 && size >= least_size; --parts) {
    if (size % parts == 0) return parts;
  }
  return 1;
}

/// A softmax along the middle axis of dense tensors, in steps whose vectors run across that axis.
void add_short_softmax(Assembler& assembler, bool is_log, const Operand& src, const Operand& dst) {
  using enum ArithmeticOperation;
  const Shape& shape = src.shape();
  const Operand line = assembler.scratch({{shape[0], 1, shape[2]}, DataType::F32});
  const Operand results = line.as({shape[0], shape[2]});
  const Operand shifted = assembler.scratch(src.info);
  const Operand powers = assembler.scratch(src.info);
  add_reduce(assembler, Reduction::Max, src, results);
  add_arithmetic(assembler, Sub, src, line, shifted);
  add_unary(assembler, {Activation::Function::Exp}, shifted, powers);
  add_reduce(assembler, Reduction::Sum, powers, results);
  if (is_log) add_unary(assembler, {Activation::Function::Log}, line, line);
  add_arithmetic(assembler, is_log ? Sub : Div, is_log ? shifted : powers, line, dst);
}

}  // namespace

void add_reduce(Assembler& assembler, Reduction reduction, const Operand& src, const Operand& dst) {
  const auto add = [&](const Operand& from, const Operand& to) {
    assembler.add(assembler.make<ReduceKernel>(reduction, from.info, to.info),
                  {{Slot::Src0, from}, {Slot::Dst0, to}});
  };
  // A few narrow columns would leave the vectors mostly empty, and a few long rows the threads.
  const AxisSplit split(src.shape(), 1);
  const auto [outer, size, inner] = split;
  const bool has_few_results = inner > 1 ? inner < 12 : outer < 4 && size >= Index{32} << 10;
  const Index parts = has_few_results ? parts_of_axis(size) : 1;
  if (parts == 1) return add(src, dst);
  const Shape first =
      inner > 1 ? Shape{outer, size / parts, parts * inner} : Shape{outer * parts, size / parts, 1};
  const Operand partial = assembler.scratch(with_shape(src.info, {first[0], first[2]}));
  add(src.as(first), partial);
  add(partial.as({outer, parts, inner}), dst);
}

Lowered lower_reduce(const ops::Reduce& op, const Site& site) {
  const DataType type = site.outputs[0].type();
  const bool has_kernel =
      site.is_f32() || (has_reduce_kernel(type) && op.reduction != Reduction::Mean);
  return has_kernel ? program::lower_reduce(op, site) : Lowered();
}

Lowered lower_arg_reduce(const ops::ArgReduce& op, const Site& site) {
  const AxisSplit split(site.views.shape(0), op.axes.single(site.views));
  if (!has_reduce_kernel(site.views.type(0))) return {};
  if (split.size > std::numeric_limits<std::int32_t>::max()) return {};
  const Operand src = site.input(0, Arrangement::Dense).as({split.outer, split.size, split.inner});
  const Operand dst = site.destination(Arrangement::Dense);
  const Operand positions = dst.as({split.outer, split.inner});
  const micro::Extreme extreme{op.largest, op.prefers_last};
  site.assembler.add(site.assembler.make<ReduceKernel>(extreme, src.info, positions.info),
                     {{Slot::Src0, src}, {Slot::Dst0, positions}});
  return {dst};
}

Lowered lower_cumulative(const ops::Cumulative& op, const Site& site) {
  using enum DataType;
  const DataType type = site.views.type(0);
  if (op.multiplies || (type != F32 && type != F64 && type != S32 && type != S64)) return {};
  Assembler& assembler = site.assembler;
  const AxisSplit split(site.views.shape(0), op.axes.single(site.views));
  const auto lines = [&](const Operand& dense) {
    const Operand forward = dense.as({split.outer, split.size, split.inner});
    return op.runs_backward ? reversed(forward, 1) : forward;
  };
  const Operand result = site.destination(Arrangement::Dense);
  Operand src = lines(site.input(0, Arrangement::Dense));
  Operand dst = lines(result);
  if (op.excludes_own) {
    add_fill(assembler, 0, dst.view(slab(dst.info, 1, 0, 1)));
    if (split.size == 1) return {result};
    src = src.view(slab(src.info, 1, 0, split.size - 1));
    dst = dst.view(slab(dst.info, 1, 1, split.size - 1));
  }
  assembler.add(assembler.make<RunningSumsKernel>(src.info, dst.info),
                {{Slot::Src0, src}, {Slot::Dst0, dst}});
  return {result};
}

Lowered lower_layer_norm(const ops::LayerNorm& op, const Site& site) {
  using ops::LayerNorm;
  const Shape& shape = site.outputs[0].shape();
  if (!site.is_f32() || shape != site.views.shape(LayerNorm::data)) return {};
  Assembler& assembler = site.assembler;
  const Shape matrix = op.rows_of(shape);
  const int axis = resolve_axis(op.axis, shape.rank());
  const Operand scale = site.input(LayerNorm::scale, Arrangement::Dense);
  const Operand bias = site.input(LayerNorm::bias, Arrangement::Dense);
  // Whether both vary along these axes and no others.
  const auto vary_along = [&](int first, int end) {
    Shape wanted = Shape::filled(shape.rank(), 1);
    std::copy(shape.begin() + first, shape.begin() + end, wanted.begin() + first);
    return std::ranges::all_of(std::array{scale, bias}, [&](const Operand& parameter) {
      return !parameter || padded_to_rank(parameter.shape(), shape.rank()) == wanted;
    });
  };
  const bool is_by_column = vary_along(axis, shape.rank());
  const bool is_by_channel = !is_by_column && axis > 0 && vary_along(axis - 1, axis);
  const bool fuses = is_by_column || is_by_channel;
  const std::optional period = is_by_channel ? std::optional(shape[axis - 1]) : std::nullopt;

  const Operand src = assembler.arranged(assembler.reshape(site.inputs[LayerNorm::data], matrix),
                                         Arrangement::Rows);
  const Operand dst = site.destination(Arrangement::Dense);
  assembler.add(assembler.make<LayerNormKernel>(op, src.info, dst.as(matrix).info, period),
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
  constexpr Index short_axis = 8;
  constexpr Index many_rows = 64;
  if (const auto [outer, size, inner] = AxisSplit(site.views.shape(0), axis);
      size <= short_axis && outer * inner >= many_rows) {
    const Operand src = site.input(0, Arrangement::Dense);
    const Operand dst = site.destination(Arrangement::Dense);
    add_short_softmax(assembler, op.is_log, src.as({outer, size, inner}),
                      dst.as({outer, size, inner}));
    return {dst};
  }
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
