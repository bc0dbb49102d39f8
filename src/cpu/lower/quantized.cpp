#include "cpu/lower/quantized.hpp"

#include <cmath>
#include <numeric>

#include "core/memory_budget.hpp"
#include "cpu/kernels/dynamic_quantize_kernels.hpp"
#include "cpu/kernels/fused_softmax_kernel.hpp"
#include "cpu/kernels/pool_kernel.hpp"
#include "cpu/kernels/quantized_blend_kernel.hpp"
#include "cpu/kernels/quantized_map_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "ops/arithmetic.hpp"
#include "ops/reduction.hpp"
#include "ops/resize.hpp"
#include "ops/softmax.hpp"

namespace muntin::cpu {
namespace {

/// The most that a blend's weights may add up to, so that its sums fit 32 bits.
constexpr Index most_weight = Index{1} << 22;

void add_quantized_map(const Site& site, micro::Table<micro::MapQuantized> family,
                       const Operand& src, const Operand& dst,
                       const ops::Lookup::Table& table = {}) {
  site.assembler.add(site.assembler.make<QuantizedMapKernel>(family, src.info, dst.info, table),
                     {{Slot::Src0, src}, {Slot::Dst0, dst}}, {Slot::Src0});
}

/// A node that blends along two neighbouring axes, of which the second is `axis`.
struct Blend {
  QuantizedBlendKernel::Settings settings;
  int axis;
};

Lowered add_blend(const Site& site, const Blend& blend, const ops::Encoding& from,
                  const ops::Encoding& to, Shape input) {
  const Operand dst = site.destination(Arrangement::Dense);
  if (blend.axis == 0) input = {1, input[0], input.elements() / input[0]};
  const int axis = std::max(blend.axis, 1);
  const AxisSplit split(input, axis - 1, axis + 1);
  const Operand image = as_quantized(site.input(0, Arrangement::Dense), from)
                            .as({split.outer, input[axis - 1], input[axis], split.inner});
  const Operand result =
      as_quantized(dst, to).as({split.outer, std::ssize(blend.settings.rows),
                                std::ssize(blend.settings.columns), split.inner});
  site.assembler.add(
      site.assembler.make<QuantizedBlendKernel>(blend.settings, image.info, result.info),
      {{Slot::Src0, image}, {Slot::Dst0, result}});
  return {dst};
}

std::vector<Taps> pooling_taps(ops::Pool::Kind kind, const ops::SlidingAxis& axis) {
  // The table is no tensor, but may be far larger than the images.
  MemoryBudget::check_size({{axis.output, axis.kernel}, DataType::S64});
  std::vector<Taps> all(axis.output);
  for (Index position = 0; position < axis.output; ++position) {
    Taps& taps = all[position];
    for (Index tap = 0; tap < axis.kernel; ++tap) {
      const Index source = axis.source(position, tap);
      if (axis.is_inside(source)) taps.sources.push_back(source);
    }
    taps.weights.resize(taps.sources.size(), 1);
    taps.divisor = ops::Pool::divisor(kind, axis, position);
  }
  return all;
}

Lowered lower_quantized_pool(const ops::Pool& op, const Site& site, const ops::Encoding& from,
                             const ops::Encoding& to) {
  const ops::Geometry geometry = op.geometry(site.views);
  if (op.sliding.rank() > 2 || !suits_pool_kernels(geometry)) return {};
  if (op.kernel.elements() > most_weight) return {};
  const Shape& shape = site.views.shape(0);
  const Blend blend{{pooling_taps(op.kind, geometry.y()), pooling_taps(op.kind, geometry.x()),
                     op.kind == ops::Pool::Kind::Max},
                    2};
  return add_blend(site, blend, from, to,
                   {shape[0], geometry.y().input, geometry.x().input, shape[-1]});
}

/// Along neighbouring axes.
Lowered lower_quantized_mean(const ops::Reduce& mean, const ops::Quantized& op, const Site& site) {
  const Shape& shape = site.views.shape(0);
  const Shape kept = mean.kept_shape(site.views);
  const auto first = static_cast<int>(std::ranges::mismatch(shape, kept).in1 - shape.begin());
  int last = first;
  while (last < shape.rank() && kept[last] == 1) ++last;
  const AxisSplit split(shape, first, last);
  if (split.outer * split.inner != kept.elements() || split.size > most_weight) return {};
  const auto average = [](Index size) {
    return pooling_taps(ops::Pool::Kind::Average, {.input = size, .kernel = size});
  };
  return add_blend(site, {{average(split.size), average(1)}, 2}, op.sources[0], op.result,
                   {split.outer, split.size, 1, split.inner});
}

/// In 11 bits along each axis, which moves a result by an eighth of an input's quantization step at
/// most.
std::vector<Taps> resampling_taps(const ops::Resampling* step, Index size) {
  constexpr std::int32_t unit = 1 << 11;
  if (step == nullptr)
    return pooling_taps(ops::Pool::Kind::Average, {.input = size, .output = size});
  std::vector<Taps> all(step->size(), {.divisor = unit});
  for (Index tap = 0; tap < std::ssize(step->sources); ++tap) {
    Taps& taps = all[tap / step->taps];
    const bool is_last = (tap + 1) % step->taps == 0;
    taps.sources.push_back(step->sources[tap]);
    taps.weights.push_back(is_last
                               ? unit - std::reduce(taps.weights.begin(), taps.weights.end())
                               : static_cast<std::int32_t>(std::lround(step->weights[tap] * unit)));
  }
  return all;
}

/// Along one axis, or two neighbours.
Lowered lower_quantized_resize(const ops::Resize& resize, const ops::Quantized& op,
                               const Site& site) {
  std::vector<ops::Resampling> steps = resize.resamplings(site.views);
  std::ranges::sort(steps, {}, &ops::Resampling::axis);
  const Shape& shape = site.views.shape(0);
  const auto only_repeats = [&](const ops::Resampling& step) { return shape[step.axis] == 1; };
  const bool is_precise_enough =
      op.sources[0].scale <= 2 * op.result.scale || std::ranges::all_of(steps, only_repeats);
  if (steps.empty() || steps.back().axis > steps.front().axis + 1 || !is_precise_enough) return {};
  const int axis = steps.back().axis;
  const ops::Resampling* vertical = steps.size() == 2 ? steps.data() : nullptr;
  const Blend blend{{resampling_taps(vertical, axis > 0 ? shape[axis - 1] : 1),
                     resampling_taps(&steps.back(), shape[axis])},
                    axis};
  return add_blend(site, blend, op.sources[0], op.result, shape);
}

Lowered lower_quantized_softmax(const ops::Softmax& softmax, const ops::Quantized& op,
                                const Site& site) {
  Dims order = identity_order(site.outputs[0].rank());
  std::swap(order[softmax.axes.single(site.views)], order[-1]);
  const Operand input = site.inputs[0].view(permuted(site.inputs[0].info, order));
  const Operand dst = site.assembler.temporary(input.info);
  const Shape matrix{dst.info.elements() / dst.shape()[-1], dst.shape()[-1]};
  const Operand from =
      as_quantized(site.assembler.arranged(input, Arrangement::Pitched), op.sources[0]).as(matrix);
  const Operand to = as_quantized(dst, op.result).as(matrix);
  site.assembler.add(site.assembler.make<FusedSoftmaxKernel>(softmax.is_log, from.info, to.info),
                     {{Slot::Src0, from}, {Slot::Dst0, to}});
  return {dst.view(permuted(dst.info, order))};
}

}  // namespace

Lowered lower_quantize(const ops::Quantize& op, const Site& site) {
  const Operand src = site.input(0, Arrangement::Rows);
  const Operand dst = site.destination(Arrangement::Rows);
  add_quantized_map(site, micro::quantize_table(), src, as_quantized(dst, op.encoding));
  return {dst};
}

Lowered lower_dequantize(const ops::Dequantize& op, const Site& site) {
  const Operand src = site.input(0, Arrangement::Rows);
  const Operand dst = site.destination(Arrangement::Rows);
  add_quantized_map(site, micro::dequantize_table(), as_quantized(src, op.encoding), dst);
  return {dst};
}

Lowered lower_dynamic_quantize(const ops::DynamicQuantize& op, const Site& site) {
  Assembler& assembler = site.assembler;
  const Operand src = site.input(0, Arrangement::Dense);
  const Operand dst = site.destination(Arrangement::Dense);
  const Operand scale = site.destination(Arrangement::Dense, 1);
  const Operand zero_point = site.destination(Arrangement::Dense, 2);
  Arguments arguments{{Slot::Src0, src},
                      {Slot::Dst0, dst},
                      {DynamicQuantizeKernel::scale_slot, scale},
                      {DynamicQuantizeKernel::zero_point_slot, zero_point}};
  if (op.is_by_row) {
    assembler.add(assembler.make<QuantizeRowsKernel>(src.info, dst.info), arguments);
  } else {
    auto finder = assembler.make<RangesKernel>(src.info);
    const Operand ranges = assembler.scratch(finder->ranges_info());
    assembler.add(std::move(finder), {{Slot::Src0, src}, {Slot::Dst0, ranges}});
    arguments.emplace_back(Slot::Src1, ranges);
    assembler.add(assembler.make<DynamicQuantizeKernel>(src.info, dst.info), arguments);
  }
  return {dst, scale, zero_point};
}

Lowered lower_lookup(const ops::Lookup& op, const Site& site) {
  const Operand src = site.input(0, Arrangement::Rows);
  const Operand dst = site.destination(Arrangement::Rows);
  add_quantized_map(site, micro::lookup_table(), as_quantized(src), as_quantized(dst), op.table);
  return {dst};
}

Lowered lower_max_pool(const ops::Pool& op, const Site& site) {
  const DataType type = site.outputs[0].type();
  if (type != DataType::U8 && type != DataType::S8) return {};
  return lower_quantized_pool(op, site, {}, {});
}

Lowered lower_quantized(const ops::Quantized& op, const Site& site) {
  const ops::Operator* real = op.real.get();
  if (const auto* pool = real->as<ops::Pool>()) {
    return lower_quantized_pool(*pool, site, op.sources[0], op.result);
  }
  if (const auto* mean = real->as<ops::Reduce>()) {
    return lower_quantized_mean(*mean, op, site);
  }
  if (const auto* resize = real->as<ops::Resize>()) {
    return lower_quantized_resize(*resize, op, site);
  }
  if (const auto* matmul = real->as<ops::MatMul>()) {
    return lower_quantized_matmul(*matmul, op, site);
  }
  if (const auto* softmax = real->as<ops::Softmax>()) {
    return lower_quantized_softmax(*softmax, op, site);
  }

  const Operand a = as_quantized(site.input(0, Arrangement::Rows), op.sources[0]);
  const Operand b = as_quantized(site.input(1, Arrangement::Rows), op.sources[1]);
  const Operand dst = site.destination(Arrangement::Rows);
  add_arithmetic(site.assembler, dynamic_cast<const ops::Arithmetic&>(*real).operation, a, b,
                 as_quantized(dst, op.result));
  return {dst};
}

}  // namespace muntin::cpu
