#include "core/float16.hpp"
#include "cpu/kernels/map_kernel.hpp"
#include "cpu/kernels/unary_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "muntin/cpu/arithmetic_kernel.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/comparison.hpp"
#include "ops/elements.hpp"
#include "ops/functions.hpp"
#include "ops/logic.hpp"
#include "ops/quantization.hpp"
#include "ops/unary.hpp"

namespace muntin::cpu {

namespace {

/// The variant of a family that these arguments choose, on the site's tier.
template <class Choose, class... Args>
MapKernel::Function variant_of(micro::Table<Choose> family, const Site& site, Args... args) {
  const micro::Row<Choose>& row = micro::select(family, site.assembler.resources().isa);
  return {row.name, row.function(args...)};
}

MapKernel::Function costing(double cycles, MapKernel::Function function) {
  function.cycles = cycles;
  return function;
}

Operand add_map(Assembler& assembler, const MapKernel::Function& function,
                std::span<const Operand> sources, const Operand& dst) {
  Arguments arguments{{Slot::Dst0, dst}};
  std::vector<TensorInfo> infos;
  for (const Operand& given : sources) {
    // A transposed source is far better copied as a whole than read a row at a time.
    const Operand source = without_repeats(assembler.arranged(given, Arrangement::Any));
    const Strides& strides = source.info.strides();
    const bool is_transposed = strides.rank() > 1 && strides[-1] > 1 && source.shape()[-1] > 1 &&
                               std::ranges::count(strides, 1) > 0;
    arguments.emplace_back(src_slot(static_cast<int>(infos.size())),
                           is_transposed ? assembler.arranged(source, Arrangement::Rows) : source);
    infos.push_back(arguments.back().second.info);
  }
  assembler.add(assembler.make<MapKernel>(function, infos, dst.info), std::move(arguments));
  return dst;
}

Lowered lower_to_map(const Site& site, const MapKernel::Function& function,
                     std::span<const Operand> sources) {
  if (function.map == nullptr) return {};
  return {add_map(site.assembler, function, sources, site.destination(Arrangement::Rows))};
}

/// Whether broadcasting or strides leave rows that are much shorter than a vector.
bool has_short_rows(const Site& site) {
  constexpr Index short_row = 12;
  constexpr Index few_rows = 32;
  const Shape& shape = site.outputs[0].shape();
  const auto strides = [&](int i) { return broadcast_strides(site.inputs[i].info, shape); };
  const Index row = LoopNest<2>(Window(shape), {strides(0), strides(1)})[0].count;
  return row <= short_row && shape.elements() > few_rows * row;
}

Lowered lower_small_power(const Site& site) {
  const ConstTensorView& exponent = site.views[1];
  if (!site.is_f32() || exponent.data() == nullptr || exponent.info().elements() != 1) return {};
  const auto number = static_cast<float>(ops::real_at(exponent, 0));
  return lower_to_map(site, costing(1, variant_of(micro::small_power_table(), site, number)),
                      std::span(site.inputs).first(1));
}

}  // namespace

Operand without_repeats(const Operand& operand) {
  Shape shape = operand.shape();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (operand.info.strides()[axis] == 0) shape[axis] = 1;
  }
  return operand.view(with_shape(operand.info, shape).with_strides(operand.info.strides()));
}

void add_arithmetic(Assembler& assembler, ArithmeticOperation operation, const Operand& a,
                    const Operand& b, const Operand& dst) {
  auto kernel = std::make_unique<ArithmeticKernel>();
  TensorInfo result = dst.info;
  kernel->set_isa(assembler.resources().isa);
  kernel->configure(operation, a.info, b.info, result);
  assembler.add(std::move(kernel), {{Slot::Src0, a}, {Slot::Src1, b}, {Slot::Dst0, dst}},
                {Slot::Src0, Slot::Src1});
}

void add_unary(Assembler& assembler, const Activation& activation, const Operand& src,
               const Operand& dst) {
  assembler.add(assembler.make<UnaryKernel>(activation, src.info, dst.info),
                {{Slot::Src0, src}, {Slot::Dst0, dst}}, {Slot::Src0});
}

void add_fill(Assembler& assembler, double value, const Operand& dst) {
  const Tensor filler(with_shape(dst.info, {}));
  ops::set_real(filler, 0, value);
  const Strides still = Strides::filled(dst.info.rank(), 0);
  assembler.copy(assembler.constant(filler).view(densified(dst.info).with_strides(still)), dst);
}

Lowered lower_arithmetic(const ops::Arithmetic& op, const Site& site) {
  const ElementwiseSelector selector{site.outputs[0].type(), site.assembler.resources().isa,
                                     op.operation};
  using enum ArithmeticOperation;
  if (op.operation == Power) {
    if (Lowered results = lower_small_power(site); !results.empty()) return results;
  }
  const bool has_kernel = ArithmeticKernel::get_implementation(selector) != nullptr;
  if (!has_kernel || has_short_rows(site)) {
    const auto plain =
        costing(op.operation == Div || op.operation == Power ? 4 : 0,
                variant_of(micro::plain_arithmetic_table(), site, op.operation, selector.type));
    if (plain.map != nullptr || !has_kernel) return lower_to_map(site, plain, site.inputs);
  }
  std::array operands{site.inputs[0], site.inputs[1]};
  for (int i = 0; i < 2; ++i) {
    const Operand smaller = without_repeats(operands[i]);
    if (broadcast(smaller.shape(), operands[1 - i].shape()) == site.outputs[0].shape()) {
      operands[i] = smaller;
    }
    operands[i] = site.assembler.arranged(operands[i], Arrangement::Rows);
  }
  const Operand dst = site.destination(Arrangement::Rows);
  add_arithmetic(site.assembler, op.operation, operands[0], operands[1], dst);
  return {dst};
}

Lowered lower_scale_shift(const ops::ScaleShift& /*op*/, const Site& site) {
  const auto& row = micro::select(micro::scale_shift_table(), site.assembler.resources().isa);
  return lower_to_map(site, {row.name, row.function}, site.inputs);
}

Lowered lower_remainder(const ops::Remainder& op, const Site& site) {
  const DataType type = site.views.type(0);
  return lower_to_map(
      site, costing(8, variant_of(micro::remainder_table(), site, op.has_sign_of_a, type)),
      site.inputs);
}

Lowered lower_bit_cast(const ops::BitCast& /*op*/, const Site& site) {
  const Operand bits = site.input(0, Arrangement::Any);
  return {bits.view(site.outputs[0].with_strides(bits.info.strides()))};
}

Lowered lower_cast(const ops::Cast& op, const Site& site) {
  const auto caster = [&](DataType from, DataType to) {
    return variant_of(micro::cast_table(), site, from, to);
  };
  const DataType from = site.views.type(0);
  const MapKernel::Function direct = caster(from, op.type);
  if (direct.map != nullptr || (!is_16_bit_float(from) && !is_16_bit_float(op.type))) {
    return lower_to_map(site, direct, site.inputs);
  }
  const MapKernel::Function first = caster(from, DataType::F32);
  const MapKernel::Function second = caster(DataType::F32, op.type);
  if (first.map == nullptr || second.map == nullptr) return {};
  const Operand wide = site.assembler.scratch({site.outputs[0].shape(), DataType::F32});
  return lower_to_map(site, second, std::array{add_map(site.assembler, first, site.inputs, wide)});
}

Lowered lower_broadcast_quantization(const ops::BroadcastQuantization& op, const Site& site) {
  const auto function =
      site.is_f32() ? variant_of(micro::broadcast_dequantize_table(), site, site.views.type(0))
                    : costing(0.5, variant_of(micro::broadcast_quantize_table(), site, op.type));
  return lower_to_map(site, function, site.inputs);
}

Lowered lower_comparison(const ops::Comparison& op, const Site& site) {
  using enum micro::Order;
  const auto [name, less, equal, greater] = op.relation;
  const micro::Order order = !less && !greater ? Equal : equal ? LessOrEqual : Less;
  return lower_to_map(site, variant_of(micro::comparison_table(), site, order, site.views.type(0)),
                      std::array{site.inputs[greater ? 1 : 0], site.inputs[greater ? 0 : 1]});
}

Lowered lower_float_function(const ops::FloatFunction& op, const Site& site) {
  if (!site.is_f32()) return {};
  return lower_to_map(site, costing(1.5, variant_of(micro::function_table(), site, op.function)),
                      site.inputs);
}

Lowered lower_logic(const ops::Logic& op, const Site& site) {
  return lower_to_map(site, variant_of(micro::gate_table(), site, op.gate, site.views.type(0)),
                      site.inputs);
}

Lowered lower_where(const ops::Where& /*op*/, const Site& site) {
  return lower_to_map(site, variant_of(micro::where_table(), site, site.outputs[0].type()),
                      site.inputs);
}

Lowered lower_unary(const ops::Unary& op, const Site& site) {
  if (site.outputs[0].type() == DataType::F64) {
    const auto exact = variant_of(micro::exact_function_table(), site, op.activation.function);
    return lower_to_map(site, costing(1, exact), site.inputs);
  }
  if (!site.is_f32()) return {};
  const Operand src = site.input(0, Arrangement::Rows);
  const Operand dst = site.destination(Arrangement::Rows);
  add_unary(site.assembler, op.activation, src, dst);
  return {dst};
}

}  // namespace muntin::cpu
