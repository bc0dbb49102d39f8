#include <array>
#include <cmath>

#include "cpu/depthwise/depthwise_kernel.hpp"
#include "cpu/depthwise/dot_kernel.hpp"
#include "cpu/lower/integer_gemm.hpp"
#include "cpu/lower/layers.hpp"
#include "cpu/lower/winograd.hpp"
#include "program/convolution.hpp"
#include "program/gemm.hpp"

namespace muntin::cpu {
namespace {

using ops::IntegerGemm;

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
Operand depthwise_weights(const Tensor& filters, Assembler& assembler) {
  const AxisSplit split(filters.shape(), 0);
  const Operand weights = assembler.constant(filters).as({split.size, split.inner});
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

Operand scales_of(const IntegerGemm& op, Assembler& assembler) {
  return assembler.constant(make_tensor<float>({std::ssize(op.bias)}, op.stage->scales));
}

void add_integer_depthwise(const IntegerGemm& op, const ops::Geometry& geometry, const Site& site,
                           const Operand& dst) {
  Assembler& assembler = site.assembler;
  const Operand src =
      as_quantized(spread_channels(assembler, site.inputs[0], dst.shape()[-1]), op.data_zero_point);
  const Operand result = as_result(op, dst);
  const Tensor filters = real_weights(op, site.views[1]);
  const Activation clamp = Activation::clamp(op.stage->min, op.stage->max);
  Arguments arguments{
      {Slot::Src0, src}, {scales_slot, scales_of(op, assembler)}, {Slot::Dst0, result}};
  if (DotDepthwiseKernel::suits(assembler.resources().isa, geometry, filters)) {
    auto kernel = assembler.make<DotDepthwiseKernel>(geometry, clamp, src.info, result.info);
    arguments.emplace_back(weights_slot, assembler.constant(kernel->packed(filters, raw_bias(op))));
    return assembler.add(std::move(kernel), arguments);
  }
  arguments.emplace_back(weights_slot, depthwise_weights(filters, assembler));
  arguments.emplace_back(bias_slot, depthwise_bias(op, assembler));
  assembler.add(
      assembler.make<DepthwiseKernel<std::uint8_t>>(geometry, clamp, src.info, result.info),
      arguments);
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

/// The most that a byte times the weights of one output can add up to, in size.
Tensor largest_sum(const ConstTensorView& filters) {
  const int flip = storage_type(filters.type()) == DataType::S8 ? 128 : 0;
  const int zero = filters.info().quantization().zero_point() + flip;
  const auto [outputs, inputs, taps] =
      std::tuple(filters.shape()[0], filters.shape()[1], filters.shape()[2]);
  const Dims& strides = filters.info().strides();
  Index largest = 0;
  for (Index n = 0; n < outputs; ++n) {
    Index above = 0;
    Index below = 0;
    for (Index k = 0; k < inputs; ++k) {
      const std::uint8_t* filter =
          data_of<std::uint8_t>(filters) + (n * strides[0]) + (k * strides[1]);
      for (Index tap = 0; tap < taps; ++tap) {
        const int weight = (filter[tap * strides[2]] ^ flip) - zero;
        above += std::max(weight, 0);
        below += std::max(-weight, 0);
      }
    }
    largest = std::max({largest, above, below});
  }
  return scalar_tensor(256 * largest);
}

/// Where a tier multiplies in 16 bits anyway, or hardly faster in 8.
Lowered lower_integer_winograd(const IntegerGemm& op, const ops::Geometry& geometry,
                               const Site& site) {
  Assembler& assembler = site.assembler;
  const CpuResources& resources = assembler.resources();
  if (!resources.winograd || !op.stage || !op.has_one_zero_point() ||
      micro::select_integer_gemm(resources.isa, {1}).reads_bytes())
    return {};
  const Shape& shape = site.views.shape(1);
  Index side = winograd_side(geometry, site.views.info(0), shape[0]);
  if (side == 0) return {};
  const Operand weights = as_quantized(assembler.reshape(site.inputs[1], {shape[0], shape[1], 9}),
                                       op.weights_zero_points[0]);
  const Index sum =
      *data_of<Index>(assembler.elements_of(assembler.derive(weights, "largest sum", largest_sum)));
  if (sum >= micro::winograd_sum_limit(4))
    side = winograd_side(geometry, site.views.info(0), shape[0], 2);
  if (side == 0 || sum >= micro::winograd_sum_limit(2)) return {};

  auto transformer = assembler.make<WinogradFilterKernel<std::int16_t>>(weights.info, side);
  const TensorInfo panels = transformer->packed_info();
  const Operand src = site.input(0, Arrangement::Pitched);
  const Operand dst = site.destination(Arrangement::Pitched);
  add_winograd<std::uint8_t>(
      assembler,
      {.src = as_quantized(src, op.data_zero_point),
       .filters = assembler.derive(std::move(transformer), weights, panels),
       .bias = assembler.constant(make_tensor<std::int32_t>({shape[0]}, raw_bias(op))),
       .scales = scales_of(op, assembler),
       .dst = as_result(op, dst)},
      geometry, side, Activation::clamp(op.stage->min, op.stage->max));
  return {dst};
}

}  // namespace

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
  if (convolution.groups == 1) {
    if (Lowered results = lower_integer_winograd(op, geometry, site); !results.empty())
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

Lowered lower_byte_convolution(const ops::Convolution& convolution, const Site& site) {
  const Operand dst = site.destination(Arrangement::Pitched);
  const IntegerOperands bytes = convolution_operands(convolution, site, dst);
  add_lowp_gemm(site.assembler, {as_quantized(bytes.a), as_quantized(bytes.b), bytes.dst}, {}, {},
                unless_pointwise(convolution.geometry(site.views)));
  return {dst};
}

}  // namespace muntin::cpu
