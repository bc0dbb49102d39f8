#include <array>
#include <cmath>

#include "cpu/gemm/convert_input_kernel.hpp"
#include "cpu/gemm/gemm_lowp_kernel.hpp"
#include "cpu/kernels/depthwise_kernel.hpp"
#include "cpu/lower/fast_paths.hpp"
#include "cpu/lower/layers.hpp"
#include "cpu/lower/quantized.hpp"
#include "muntin/cpu/gemm_lowp_reduction_kernels.hpp"
#include "program/convolution.hpp"
#include "program/gemm.hpp"

namespace muntin::cpu {
namespace {

using ops::IntegerGemm;

/// The bias, less what the data's zero point adds to a GEMM of the raw values.
std::vector<std::int32_t> raw_bias(const IntegerGemm& op) {
  std::vector<std::int32_t> terms(op.bias.size());
  std::ranges::transform(op.bias, op.weight_sums, terms.begin(), [&](Index bias, Index sum) {
    return static_cast<std::int32_t>(bias - (sum * op.data_zero_point));
  });
  return terms;
}

OutputStage stage_of(const IntegerGemm& op) {
  OutputStage stage;
  if (op.stage) stage = {.scales = op.stage->scales, .min = op.stage->min, .max = op.stage->max};
  const std::vector<std::int32_t>& zeros = op.weights_zero_points;
  if (!std::equal(zeros.begin() + 1, zeros.end(), zeros.begin())) stage.b_zero_points = zeros;
  return stage;
}

Operand as_result(const IntegerGemm& op, const Operand& dst) {
  return op.stage ? as_quantized(dst, op.stage->encoding) : dst;
}

/// All are [groups, rows, columns]. B is not packed yet.
struct IntegerOperands {
  Operand a;
  Operand b;
  Operand dst;
  int largest_weight = micro::any_weight;
};

/// The operands have their zero points.
void add_lowp_gemm(Assembler& assembler, const IntegerOperands& operands, const Operand& bias,
                   const OutputStage& stage, const std::optional<ops::Geometry>& geometry) {
  auto [a, b, dst, largest_weight] = operands;
  const micro::TileNeeds needs{dst.shape()[-2], largest_weight};
  std::optional<GemmLowpKernel::Convolution> convolution;
  if (geometry) convolution = {*geometry, a.info};
  const auto& tile = micro::select_integer_gemm(assembler.resources().isa, needs);
  if (geometry && !GemmLowpKernel::reads_in_place(tile, a.info)) {
    auto converter = assembler.make<ConvertInputKernel>(a.info, tile);
    const TensorInfo words = converter->converted_info();
    a = assembler.derive(std::move(converter), a, words);
  }
  const Operand packed = packed_panels(assembler, b, needs, geometry);
  const GemmLowpKernel::Tensors tensors{a.info, packed.info, bias.info, {}, dst.info};
  assembler.add(assembler.make<GemmLowpKernel>(tensors, b.info, stage, convolution, largest_weight),
                {{Slot::Src0, a}, {weights_slot, packed}, {bias_slot, bias}, {Slot::Dst0, dst}});
}

void add_integer_gemm(Assembler& assembler, const IntegerGemm& op, const IntegerOperands& operands,
                      const std::optional<ops::Geometry>& geometry = {}) {
  const Operand bias =
      assembler.constant(make_tensor<std::int32_t>({std::ssize(op.bias)}, raw_bias(op)));
  add_lowp_gemm(assembler,
                {.a = as_quantized(operands.a, op.data_zero_point),
                 .b = as_quantized(operands.b, op.weights_zero_points[0]),
                 .dst = as_result(op, operands.dst),
                 .largest_weight = op.largest_weight},
                by_group(bias, operands.dst.shape()[0]), stage_of(op), geometry);
}

IntegerOperands convolution_operands(const ops::Convolution& op, const Site& site,
                                     const Operand& dst) {
  const Operand weights = program::grouped_weights(op, site);
  const Shape& sizes = weights.shape();
  const Operand filters =
      site.assembler.reshape(weights, {sizes[0], sizes[1], sizes[2] * sizes[3]});
  return {.a = by_group(site.input(0, Arrangement::Pitched), op.groups),
          .b = filters.view(matrix_transposed(filters.info)),
          .dst = by_group(dst, op.groups)};
}

std::optional<ops::Geometry> unless_pointwise(const ops::Geometry& geometry) {
  if (std::ranges::all_of(geometry, &ops::SlidingAxis::is_pointwise)) return std::nullopt;
  return geometry;
}

/// In F32, and without their zero points. `filters` is a constant, [channels, ...].
Tensor real_weights(const IntegerGemm& op, const ConstTensorView& filters) {
  const Index count = filters.info().elements();
  const Index taps = count / filters.shape()[0];
  const bool is_signed = filters.type() == DataType::S8;
  const Tensor weights(TensorInfo(filters.shape(), DataType::F32));
  for (Index i = 0; i < count; ++i) {
    const std::uint8_t byte = data_of<std::uint8_t>(filters)[i];
    data_of<float>(weights)[i] = static_cast<float>(
        (is_signed ? static_cast<std::int8_t>(byte) : byte) - op.weights_zero_points[i / taps]);
  }
  return weights;
}

/// [taps, channels].
Operand depthwise_weights(const IntegerGemm& op, const ConstTensorView& filters,
                          Assembler& assembler) {
  const AxisSplit split(filters.shape(), 0);
  const Operand weights =
      assembler.constant(real_weights(op, filters)).as({split.size, split.inner});
  return assembler.arranged(weights.view(matrix_transposed(weights.info)), Arrangement::Dense);
}

Operand depthwise_bias(const IntegerGemm& op, Assembler& assembler) {
  const std::vector<std::int32_t> whole = raw_bias(op);
  std::vector<float> parts(2 * whole.size());
  for (std::size_t c = 0; c < whole.size(); ++c) {
    const auto [first, rest] = micro::split_bias(whole[c]);
    parts[c] = first;
    parts[whole.size() + c] = rest;
  }
  return assembler.constant(make_tensor<float>({std::ssize(parts)}, parts));
}

void add_integer_depthwise(const IntegerGemm& op, const ops::Geometry& geometry, const Site& site,
                           const Operand& dst) {
  Assembler& assembler = site.assembler;
  const Operand src =
      as_quantized(spread_channels(assembler, site.inputs[0], dst.shape()[-1]), op.data_zero_point);
  const Operand result = as_result(op, dst);
  const Operand scales =
      assembler.constant(make_tensor<float>({dst.shape()[-1]}, op.stage->scales));
  assembler.add(
      assembler.make<DepthwiseKernel<std::uint8_t>>(
          geometry, Activation::clamp(op.stage->min, op.stage->max), src.info, result.info),
      {{Slot::Src0, src},
       {weights_slot, depthwise_weights(op, site.views[1], assembler)},
       {bias_slot, depthwise_bias(op, assembler)},
       {scales_slot, scales},
       {Slot::Dst0, result}});
}

/// Whether F32 holds every partial sum exactly.
bool sums_fit_floats(const IntegerGemm& op, const Tensor& weights) {
  const Index taps = weights.info().elements() / std::ssize(op.bias);
  for (Index c = 0; c < std::ssize(op.bias); ++c) {
    double most = std::abs(static_cast<double>(op.bias[c]));
    for (const float weight : weights.values<float>().subspan(c * taps, taps)) {
      most += 255 * std::abs(weight);
    }
    if (most > 0x1p24) return false;
  }
  return true;
}

/// For groups whose outputs would leave most of an integer tile empty.
Lowered lower_through_floats(const IntegerGemm& op, const ops::Convolution& convolution,
                             const Site& site) {
  Assembler& assembler = site.assembler;
  const Tensor weights = real_weights(op, site.views[1]);
  if (!sums_fit_floats(op, weights)) return {};
  const Tensor bias =
      make_tensor<float>({std::ssize(op.bias)}, std::vector<float>(op.bias.begin(), op.bias.end()));
  const Operand image = widened_image(assembler, site.inputs[0], op.data_zero_point);
  const std::array<ConstTensorView, 3> views{ConstTensorView(nullptr, densified(image.info)),
                                             weights, bias};
  const ops::InfoList sums{TensorInfo(site.outputs[0].shape(), DataType::F32)};
  const Operand place =
      wants_planes(site) ? channels_last(assembler.temporary(channels_first(sums[0]))) : Operand();
  const Site real{assembler,
                  views,
                  {image, assembler.constant(weights), assembler.constant(bias)},
                  sums,
                  {place}};
  RoundKernel::Stage stage;
  if (op.stage) {
    stage = {op.stage->scales, op.stage->encoding.zero_point, op.stage->min, op.stage->max};
  }
  return round_image(site, lower_direct_convolution(convolution, real)[0], stage);
}

Lowered lower_integer_convolution(const IntegerGemm& op, const ops::Convolution& convolution,
                                  const Site& site) {
  const ops::Geometry geometry = convolution.geometry(site.views);
  const Shape& shape = site.views.shape(1);
  const bool is_depthwise = program::is_depthwise(convolution, site.views);
  const bool has_depthwise_kernel =
      is_depthwise && suits_depthwise_kernel(geometry) && site.views.type(0) == op.result_type() &&
      geometry.sizes(&ops::SlidingAxis::kernel).elements() <= micro::most_quantized_taps;
  const bool is_narrow = has_depthwise_kernel
                             ? shape[0] < few_channels
                             : is_depthwise || (shape[0] / convolution.groups < few_channels &&
                                                shape[1] < few_channels);
  if (is_narrow) {
    if (Lowered results = lower_through_floats(op, convolution, site); !results.empty())
      return results;
  }
  const Operand dst = site.destination(Arrangement::Pitched);
  if (has_depthwise_kernel) {
    add_integer_depthwise(op, geometry, site, dst);
    return {dst};
  }
  add_integer_gemm(site.assembler, op, convolution_operands(convolution, site, dst),
                   unless_pointwise(geometry));
  return {dst};
}

}  // namespace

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
      .scales = std::vector(columns, left.scale * right.scale / op.result.scale),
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
  const Operand dst = site.destination(Arrangement::Pitched);
  const auto* convolution = op.gemm->as<ops::Convolution>();
  IntegerOperands operands =
      convolution != nullptr
          ? convolution_operands(*convolution, site, dst)
          : IntegerOperands{.a = site.input(0, Arrangement::Rows), .b = site.inputs[1], .dst = dst};
  operands.a = as_quantized(operands.a);
  operands.b = as_quantized(operands.b);
  add_lowp_gemm(
      site.assembler, operands, {}, {},
      convolution != nullptr ? unless_pointwise(convolution->geometry(site.views)) : std::nullopt);
  return {dst};
}

Lowered lower_dynamic_matmul(const ops::DynamicMatMul& op, const Site& site) {
  using ops::DynamicMatMul;
  Assembler& assembler = site.assembler;
  const program::EpilogueLowering epilogue(op, site, program::Fuses::Everything);
  const Operand a = as_quantized(by_group(site.input(0, Arrangement::Pitched), 1));
  const Operand& weights = site.inputs[DynamicMatMul::weights];
  const Operand b =
      as_quantized(weights.as(padded_to_rank(weights.shape(), 3)), op.sums->weights_zero_points[0]);
  const Operand packed = packed_panels(assembler, b, {a.shape()[1], op.sums->largest_weight});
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
      assembler.make<GemmLowpKernel>(tensors, b.info, stage, std::nullopt, op.sums->largest_weight),
      {{Slot::Src0, a},
       {weights_slot, packed},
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
