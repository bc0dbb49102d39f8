#include "cpu/lower/integer_gemm.hpp"

#include "cpu/gemm/convert_input_kernel.hpp"
#include "cpu/gemm/pack_kernel.hpp"
#include "cpu/gemm/tap_rows_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "muntin/cpu/gemm_lowp_reduction_kernels.hpp"
#include "program/gemm.hpp"

namespace muntin::cpu {
namespace {

using ops::IntegerGemm;

OutputStage stage_of(const IntegerGemm& op) {
  OutputStage stage;
  if (op.stage) stage = {.scales = op.stage->scales, .min = op.stage->min, .max = op.stage->max};
  if (!op.has_one_zero_point()) stage.b_zero_points = op.weights_zero_points;
  return stage;
}

/// B as a tile reads it.
struct IntegerWeights {
  Operand panels;
  /// If they are clipped.
  Operand excess;
  micro::TileNeeds needs;
};

/// Unset if no tile with short sums suits this constant.
std::optional<IntegerWeights> clipped_weights(Assembler& assembler, const Operand& b, Index rows,
                                              Index taps) {
  // A sum of four takes two steps of one segment.
  const bool has_even_segments = taps == 1 || ceil_div(b.shape()[-2] / taps, 4) % 2 == 0;
  micro::TileNeeds needs{rows, has_even_segments ? 4 : 2};
  const auto& tile = micro::select_integer_gemm(assembler.resources().isa, needs);
  // Those tiles leave a zero point to row sums, which only many weights make up for.
  const bool needs_row_sums =
      packed_value_offset(b.info, tile) != b.info.quantization().zero_point();
  if (tile.short_sum == 1 || (needs_row_sums && std::min(b.shape()[-2], b.shape()[-1]) < 64))
    return {};

  const PackKernel packer(assembler.resources().isa, b.info, needs, taps);
  const TensorInfo& panels = packer.packed_info();
  const Operand all =
      assembler.derive(b, packer.name() + ", clipped", [&](const ConstTensorView& from) {
        const Tensor packed(panels);
        assembler.resources().scheduler.schedule_op(packer,
                                                    {{Slot::Src0, from}, {Slot::Dst0, packed}});
        return clip_weights(packed, {tile.short_sum, tile.panel_width});
      });
  if (all.info.elements() == 0) return {};
  const Operand excess =
      all.view({panels.bytes(), {{all.info.bytes() - panels.bytes()}, DataType::U8}});
  needs.short_sum = ExcessList::short_sum(assembler.elements_of(excess).data());
  return IntegerWeights{all.view(panels), excess, needs};
}

IntegerWeights integer_weights(Assembler& assembler, const Operand& b, Index rows,
                               const std::optional<ops::Geometry>& geometry = {}) {
  if (assembler.is_constant(b) && b.info.rank() == 3) {
    const Index taps = geometry ? geometry->sizes(&ops::SlidingAxis::kernel).elements() : 1;
    if (const auto clipped = clipped_weights(assembler, b, rows, taps)) return *clipped;
  }
  return {packed_panels(assembler, b, {rows}, geometry), {}, {rows}};
}

bool gains_from_tap_rows(const ops::Geometry& geometry, const TensorInfo& image) {
  const ops::SlidingAxis& x = geometry.x();
  return image.shape()[0] == 1 && image.shape()[-1] < 4 && image.is_dense() &&
         image.elements() > 0 && geometry.z().is_pointwise() && x.kernel > 1 && x.kernel <= 32 &&
         x.dilation == 1 && x.stride <= x.kernel && x.pad_before >= 0 && x.pad_before <= x.kernel;
}

/// From a K of channels, rows and columns to one of columns, channels and rows.
Operand by_tap_rows(Assembler& assembler, const Operand& b, const ops::Geometry& geometry) {
  const Index depth = b.shape()[-2];
  const Index width = geometry.x().kernel;
  const Operand taps = assembler.reshape(b, {depth / width, width, b.shape()[-1]});
  return assembler.reshape(taps.view(permuted(taps.info, {1, 0, 2})), b.shape());
}

/// Both are [1, pixels, channels].
Operand tap_rows(Assembler& assembler, const Operand& image, const ops::Geometry& geometry,
                 const micro::GemmMicrokernel<std::int32_t>& tile) {
  const Index rows = geometry.y().input;
  const Index columns = geometry.x().input;
  const Operand src =
      image.as({image.shape()[1] / (rows * columns), rows, columns, image.shape()[2]});
  const Index words = tile.steps_for(geometry.x().kernel * image.shape()[2]);
  auto kernel = assembler.make<TapRowsKernel>(src.info, geometry.x(), tile.source, words);
  const TensorInfo converted = kernel->converted_info();
  return assembler.derive_in_each_run(std::move(kernel), src, converted)
      .as({1, converted.elements() / words, words});
}

}  // namespace

std::vector<std::int32_t> raw_bias(const IntegerGemm& op) {
  std::vector<std::int32_t> terms(op.bias.size());
  std::ranges::transform(op.bias, op.weight_sums, terms.begin(), [&](Index bias, Index sum) {
    return static_cast<std::int32_t>(bias - (sum * op.data_zero_point));
  });
  return terms;
}

void add_lowp_gemm(Assembler& assembler, const IntegerOperands& operands, const Operand& bias,
                   const OutputStage& stage, const std::optional<ops::Geometry>& geometry) {
  auto [a, b, dst] = operands;
  std::optional<GemmLowpKernel::Convolution> convolution;
  if (geometry) convolution = {*geometry, a.info};
  const bool has_tap_rows = geometry && gains_from_tap_rows(*geometry, a.info);
  if (has_tap_rows) {
    b = by_tap_rows(assembler, b, *geometry);
    convolution->geometry[2] = {.input = geometry->x().output, .output = geometry->x().output};
    convolution->quantized = with_shape(a.info, {geometry->x().kernel * a.shape()[-1]});
  }
  const auto [panels, excess, needs] =
      integer_weights(assembler, b, dst.shape()[-2],
                      geometry ? std::optional(convolution->geometry) : std::nullopt);
  const auto& tile = micro::select_integer_gemm(assembler.resources().isa, needs);
  if (has_tap_rows) {
    a = tap_rows(assembler, a, *geometry, tile);
  } else if (geometry && !GemmLowpKernel::reads_in_place(tile, a.info)) {
    auto converter = assembler.make<ConvertInputKernel>(a.info, tile);
    const TensorInfo words = converter->converted_info();
    a = assembler.derive(std::move(converter), a, words);
  }
  const GemmLowpKernel::Tensors tensors{a.info, panels.info, bias.info, {}, dst.info};
  assembler.add(
      assembler.make<GemmLowpKernel>(tensors, b.info, stage, convolution, needs.short_sum),
      {{Slot::Src0, a},
       {weights_slot, panels},
       {GemmLowpKernel::excess_slot, excess},
       {bias_slot, bias},
       {Slot::Dst0, dst}});
}

void add_integer_gemm(Assembler& assembler, const IntegerGemm& op, const IntegerOperands& operands,
                      const std::optional<ops::Geometry>& geometry) {
  const Operand bias =
      assembler.constant(make_tensor<std::int32_t>({std::ssize(op.bias)}, raw_bias(op)));
  add_lowp_gemm(assembler,
                {.a = as_quantized(operands.a, op.data_zero_point),
                 .b = as_quantized(operands.b, op.weights_zero_points[0]),
                 .dst = as_result(op, operands.dst)},
                by_group(bias, operands.dst.shape()[0]), stage_of(op), geometry);
}

/// Σ (a − za)(b − zb) = Σ a·(b − zb) − za·Σ b + K·za·zb, with B packed and summed in each run.
Lowered lower_quantized_matmul(const ops::MatMul& matmul, const ops::Quantized& op,
                               const Site& site) {
  constexpr Index deepest = std::numeric_limits<std::int32_t>::max() / (255 * 255);
  const Index depth = site.views.shape(0)[-1];
  if (site.views.info(0).rank() < 2 || site.views.info(1).rank() < 2 || depth > deepest) return {};
  Assembler& assembler = site.assembler;
  const ops::Encoding& left = op.sources[0];
  const ops::Encoding& right = op.sources[1];
  const Operand a = as_quantized(site.input(0, Arrangement::Rows), left);
  const Operand given = site.inputs[1].view(matmul.matrices(a.info, site.inputs[1].info).second);
  const Operand b = as_quantized(assembler.arranged(given, Arrangement::Rows), right);
  const Operand dst = site.destination(Arrangement::Rows);
  const Index columns = dst.shape()[-1];

  auto summer = std::make_unique<GemmLowpMatrixBReductionKernel>();
  TensorInfo sums;
  summer->set_isa(assembler.resources().isa);
  summer->configure(b.info, sums,
                    {static_cast<std::int32_t>(depth), false, -left.zero_point, true});
  const Operand column_terms = assembler.temporary(sums);
  assembler.add(std::move(summer), {{Slot::Src0, b}, {Slot::Dst0, column_terms}});
  Shape row = b.shape();
  row[-2] = 1;
  const Operand bias = column_terms.as(row);
  const std::vector constants(
      columns, static_cast<std::int32_t>(depth * left.zero_point * right.zero_point));
  const Operand addend = assembler.constant(make_tensor<std::int32_t>({1, columns}, constants));

  const Operand packed = packed_panels(assembler, b, {dst.shape()[-2]});
  const Operand result = as_quantized(dst, op.result);
  const OutputStage stage{
      .scales =
          std::vector(columns, ops::requantization_scale(left.scale, right.scale, op.result.scale)),
      .min = op.result.least(),
      .max = op.result.most()};
  const GemmLowpKernel::Tensors tensors{a.info, packed.info, bias.info, addend.info, result.info};
  assembler.add(assembler.make<GemmLowpKernel>(tensors, b.info, stage), {{Slot::Src0, a},
                                                                         {weights_slot, packed},
                                                                         {bias_slot, bias},
                                                                         {residual_slot, addend},
                                                                         {Slot::Dst0, result}});
  return {dst};
}

Lowered lower_integer_gemm(const IntegerGemm& op, const Site& site) {
  if (const auto* convolution = op.gemm->as<ops::Convolution>()) {
    return lower_integer_convolution(op, *convolution, site);
  }
  const Operand& weights = site.inputs[1];
  const TensorInfo b =
      op.gemm->as<ops::MatMul>()->matrices(site.inputs[0].info, weights.info).second;
  const Operand a = by_group(site.input(0, Arrangement::Pitched), 1);
  const Operand dst = site.destination(Arrangement::Pitched);
  add_integer_gemm(
      site.assembler, op,
      {.a = a, .b = weights.view(b).as(concatenated({1}, b.shape())), .dst = by_group(dst, 1)});
  return {dst};
}

Lowered lower_byte_gemm(const ops::ByteGemm& op, const Site& site) {
  if (const auto* convolution = op.gemm->as<ops::Convolution>())
    return lower_byte_convolution(*convolution, site);
  const Operand dst = site.destination(Arrangement::Pitched);
  add_lowp_gemm(site.assembler,
                {as_quantized(site.input(0, Arrangement::Rows)), as_quantized(site.inputs[1]), dst},
                {}, {});
  return {dst};
}

Lowered lower_dynamic_matmul(const ops::DynamicMatMul& op, const Site& site) {
  using ops::DynamicMatMul;
  Assembler& assembler = site.assembler;
  const program::EpilogueLowering epilogue(op, site, program::Fuses::Everything);
  const Operand a = as_quantized(by_group(site.input(0, Arrangement::Pitched), 1));
  const Operand& given = site.inputs[DynamicMatMul::weights];
  const Operand weights =
      given.view(op.sums->gemm->as<ops::MatMul>()->matrices(a.info, given.info).second);
  const Operand b =
      as_quantized(weights.as(padded_to_rank(weights.shape(), 3)), op.sums->weights_zero_points[0]);
  const auto [packed, excess, needs] = integer_weights(assembler, b, a.shape()[1]);
  const Operand bias = by_group(site.input(DynamicMatMul::bias, Arrangement::Dense), 1);
  const Operand residual = by_group(epilogue.residual, 1);
  const Operand dst = by_group(epilogue.dst, 1);
  OutputStage stage = stage_of(*op.sums);
  stage.activation = epilogue.activation;
  const auto input = [&](int number) {
    return std::pair(src_slot(number), site.input(number, Arrangement::Dense));
  };
  const GemmLowpKernel::Tensors tensors{a.info, packed.info, bias.info, residual.info, dst.info};
  assembler.add(
      assembler.make<GemmLowpKernel>(tensors, b.info, stage, std::nullopt, needs.short_sum),
      {{Slot::Src0, a},
       {weights_slot, packed},
       {GemmLowpKernel::excess_slot, excess},
       {bias_slot, bias},
       {residual_slot, residual},
       input(DynamicMatMul::data_scale),
       input(DynamicMatMul::data_zero_point),
       input(DynamicMatMul::weight_scales),
       input(DynamicMatMul::weight_sums),
       {Slot::Dst0, dst}});
  return epilogue.finish();
}

}  // namespace muntin::cpu
