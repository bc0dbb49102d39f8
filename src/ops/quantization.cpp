#include "ops/quantization.hpp"

#include <array>
#include <cmath>

#include "core/nibbles.hpp"
#include "core/tensor_views.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/dynamic_quantization.hpp"
#include "ops/elements.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/unary.hpp"

namespace muntin::ops {
namespace {

/// Which elements share a scale: all at one index along `axis`, or `block` neighbours along it.
struct Sharing {
  Index axis = 1;
  Index block = 0;
};

/// A scale or a zero point, in a shape that broadcasts to x.
Value spread(Value parameter, Value x, const Sharing& sharing) {
  if (parameter.partial_info().elements() == 1) return reshape(parameter, Shape{});
  const int axis = resolve_axis(sharing.axis, x.rank());
  if (sharing.block == 0) {
    require(parameter.rank() == 1, "without blocks, scales are a list, not of rank {}",
            parameter.rank());
    return reshape(parameter, concatenated({-1}, Shape::filled(x.rank() - 1 - axis, 1)));
  }
  const Value size = call("Gather", {shape_of(x), shape_of(x).literal(axis)});
  const Value positions = call("Range", {size.literal(0), size, size.literal(1)});
  return call("Gather", {parameter, positions / static_cast<double>(sharing.block)},
              {{"axis", axis}});
}

/// One for each scale, if they are F32 constants and all usable.
std::vector<Encoding> known_encodings(DataType type, Value scale, Value zero_point) {
  if (!scale.is_constant() || scale.type() != DataType::F32) return {};
  if (zero_point && !zero_point.is_constant()) return {};
  const Tensor scales = scale.data();
  const Tensor zeros = zero_point ? zero_point.data() : scalar_tensor(0);
  const Index count = zeros.info().elements();
  if (count != 1 && count != scales.info().elements()) return {};
  std::vector<Encoding> encodings;
  for (const float one : scales.values<float>()) {
    const Index zero = integer_at(zeros, count == 1 ? 0 : std::ssize(encodings));
    encodings.push_back({type, one, static_cast<std::int32_t>(zero)});
  }
  return std::ranges::all_of(encodings, &Encoding::is_usable) ? encodings : std::vector<Encoding>();
}

void require_quantized_type(DataType type) {
  if (is_float(type) || type == DataType::Bool || element_size(type) > 4) {
    fail(ErrorCode::Unsupported, "quantized values must be integers of up to 32 bits, not {}",
         type);
  }
}

Value by_tensors(DataType type, Value x, Value scale, Value zero_point, const Sharing& sharing) {
  const Value scales = spread(cast(scale, DataType::F32), x, sharing);
  const Value zero_points =
      zero_point ? spread(cast(zero_point, DataType::F32), x, sharing) : scales.literal(0);
  return emit(BroadcastQuantization(type), {x, scales, zero_points});
}

Value quantize_as(DataType type, Value x, Value scale, Value zero_point, const Sharing& sharing) {
  require_quantized_type(type);
  require_float(scale.type());
  x = cast(x, scale.type());
  const std::vector<Encoding> known = known_encodings(type, scale, zero_point);
  if (known.size() == 1) return emit(Quantize(known[0]), {x});

  if (x.type() == DataType::F32) return by_tensors(type, x, scale, zero_point, sharing);
  // The quotient is rounded to the scale's type.
  const Value steps = emit(Cast(x.type(), true), {x / spread(scale, x, sharing)});
  const Value wide = cast(steps, DataType::F32);
  return by_tensors(type, wide, wide.literal(1), zero_point, sharing);
}

/// A default value unless all are constants, and the values a matrix of 8 bits or fewer.
Value as_blocks(Value bytes, Value scale, Value zero_point, const Sharing& sharing, int bits) {
  const bool are_constant =
      bytes.is_constant() && scale.is_constant() && (!zero_point || zero_point.is_constant());
  if (!are_constant || bytes.rank() != 2 || element_size(bytes.type()) != 1 ||
      bytes.partial_info().elements() == 0)
    return {};
  Shape block = *bytes.partial_info().shape;
  block[1] *= 8 / bits;
  Shape counts{1, 1};
  if (scale.partial_info().elements() != 1) {
    const int axis = resolve_axis(sharing.axis, 2);
    require(scale.rank() == (sharing.block == 0 ? 1 : 2), "the scales cannot have rank {}",
            scale.rank());
    counts[axis] = -1;
    if (sharing.block != 0) counts = *scale.partial_info().shape;
    if (sharing.block != 0) block[1 - axis] = 1;
    block[axis] = std::max<Index>(sharing.block, 1);
  }
  const Value scales = reshape(cast(scale, DataType::F32), counts);
  if (!zero_point) zero_point = bytes.literal(0);
  zero_point = zero_point.partial_info().elements() == 1
                   ? expand(reshape(zero_point, Shape{}), shape_of(scales))
                   : reshape(zero_point, counts);
  return emit(DequantizeBlocks(bits, block), {bytes, scales, zero_point});
}

/// The values of a 4-bit type, with a byte each.
Value widened_nibbles(Value bytes) {
  require(bytes.is_constant() && bytes.rank() > 0 && element_size(bytes.type()) == 1,
          "only constant bytes can hold 4-bit values");
  Shape shape = *bytes.partial_info().shape;
  shape[-1] *= 2;
  return bytes.builder().add_constant(unpack_nibbles(bytes.data(), shape));
}

Value dequantize_as(DataType type, Value quantized, Value scale, Value zero_point,
                    const Sharing& sharing) {
  require_quantized_type(quantized.type());
  require_float(type);
  const std::vector<Encoding> known = known_encodings(quantized.type(), scale, zero_point);
  if (known.size() == 1) return cast(emit(Dequantize(known[0]), {quantized}), type);
  if (!known.empty() && quantized.is_constant() && sharing.block == 0) {
    return cast(
        emit(DequantizeChannels(known, resolve_axis(sharing.axis, quantized.rank())), {quantized}),
        type);
  }
  if (const Value blocks = as_blocks(quantized, scale, zero_point, sharing, 8))
    return cast(blocks, type);
  return cast(by_tensors(DataType::F32, quantized, scale, zero_point, sharing), type);
}

Sharing read_sharing(Attributes& attributes) {
  const Sharing sharing{attributes.integer("axis", 1), attributes.integer("block_size", 0)};
  require(sharing.block >= 0, "block_size must not be negative, but is {}", sharing.block);
  return sharing;
}

ValueList define_quantize(Call& node) {
  const Value zero_point = node[2];
  const DataType type = node.attributes.take<DataType>("output_dtype")
                            .value_or(zero_point ? zero_point.type() : DataType::U8);
  require(!zero_point || zero_point.type() == type, "the zero point must be {}", type);
  const DataType precision = node.attributes.take<DataType>("precision").value_or(node[1].type());
  return quantize_as(type, node[0], cast(node[1], precision), zero_point,
                     read_sharing(node.attributes));
}

ValueList define_dequantize(Call& node) {
  require(!node[2] || node[2].type() == node[0].type(), "the zero point must be {}",
          node[0].type());
  const DataType type = node.attributes.take<DataType>("output_dtype").value_or(node[1].type());
  const Sharing sharing = read_sharing(node.attributes);
  if (node.attributes.integer(stored_bits, 8) != 4)
    return dequantize_as(type, node[0], node[1], node[2], sharing);
  require_float(type);
  const Value blocks = as_blocks(node[0], node[1], node[2], sharing, 4);
  return blocks ? cast(blocks, type)
                : dequantize_as(type, widened_nibbles(node[0]), node[1], node[2], sharing);
}

ValueList define_dynamic_quantize(Call& node) {
  require_float(node[0].type());
  return node.builder.add_node(std::make_shared<DynamicQuantize>(), {cast(node[0], DataType::F32)},
                               3);
}

void dequantize_run(const Encoding& encoding, const ConstTensorView& quantized,
                    const TensorView& reals, Index first, Index count) {
  const auto* bytes = data_of<std::uint8_t>(quantized);
  for (Index i = first; i < first + count; ++i) {
    const std::int32_t quantized_value =
        encoding.type == DataType::U8 ? bytes[i] : std::int8_t(bytes[i]);
    data_of<float>(reals)[i] = encoding.dequantize(quantized_value);
  }
}

}  // namespace

DefinitionTable quantization_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"DequantizeLinear", 2, 3, define_dequantize},
      {"DynamicQuantizeLinear", 1, 1, define_dynamic_quantize},
      {"QuantizeLinear", 2, 3, define_quantize},
  });
  return definitions;
}

Value quantize(Value x, Value scale, Value zero_point, Index axis) {
  return quantize_as(zero_point ? zero_point.type() : DataType::U8, x, scale, zero_point, {axis});
}

Value dequantize(Value quantized, Value scale, Value zero_point, Index axis) {
  return dequantize_as(scale.type(), quantized, scale, zero_point, {axis});
}

bool Encoding::is_usable() const {
  return (type == DataType::U8 || type == DataType::S8) && std::isnormal(scale) && scale > 0 &&
         zero_point >= least() && zero_point <= most();
}

std::int32_t Encoding::from_steps(double steps) const {
  if (std::isnan(steps)) return zero_point;
  return static_cast<std::int32_t>(
      std::clamp<double>(std::nearbyint(steps) + zero_point, least(), most()));
}

void Quantize::evaluate(const InputViews& inputs, Results outputs) const {
  std::ranges::transform(inputs[0].values<float>(), data_of<std::uint8_t>(outputs[0]),
                         [&](float real) { return encoding.quantize(real); });
}

void Dequantize::evaluate(const InputViews& inputs, Results outputs) const {
  dequantize_run(encoding, inputs[0], outputs[0], 0, inputs.info(0).elements());
}

void BroadcastQuantization::evaluate(const InputViews& inputs, Results outputs) const {
  broadcast_loops(outputs[0].shape(), inputs[0], inputs[1], inputs[2], outputs[0])
      .for_each_element([&](const auto& at) {
        const auto x = static_cast<float>(real_at(inputs[0], at[0]));
        const float scale = data_of<float>(inputs[1])[at[1]];
        const float zero_point = data_of<float>(inputs[2])[at[2]];
        const float steps = std::isnan(x / scale) ? 0 : std::nearbyint(x / scale);
        set_real(outputs[0], at[3],
                 type == DataType::F32 ? (x - zero_point) * scale : steps + zero_point);
      });
}

InfoList DequantizeBlocks::infer(const InputViews& inputs) const {
  require_quantized_type(inputs.type(0));
  const Shape shape{inputs.shape(0)[0], inputs.shape(0)[1] * (8 / bits)};
  const Shape counts{ceil_div(shape[0], block[0]), ceil_div(shape[1], block[1])};
  require(inputs.shape(1) == counts && inputs.shape(2) == counts,
          "the values {} need {} scales and zero points, not {} and {}", shape, counts,
          inputs.shape(1), inputs.shape(2));
  return {TensorInfo(shape, DataType::F32)};
}

void DequantizeBlocks::evaluate(const InputViews& inputs, Results outputs) const {
  const Shape& shape = outputs[0].shape();
  const int sign = inputs.type(0) == DataType::S8 ? 1 << (bits - 1) : 0;
  float* reals = data_of<float>(outputs[0]);
  for (Index row = 0; row < shape[0]; ++row) {
    const std::uint8_t* bytes = data_of<std::uint8_t>(inputs[0]) + (row * inputs.shape(0)[1]);
    for (Index first = 0, at = row / block[0] * inputs.shape(1)[1]; first < shape[1];
         first += block[1], ++at) {
      const float scale = data_of<float>(inputs[1])[at];
      const int zero_point =
          sign != 0 ? data_of<std::int8_t>(inputs[2])[at] : data_of<std::uint8_t>(inputs[2])[at];
      for (Index column = first; column < shape[1] && column - first < block[1]; ++column) {
        *reals++ =
            static_cast<float>((packed_value_at(bytes, column, bits) ^ sign) - sign - zero_point) *
            scale;
      }
    }
  }
}

InfoList DequantizeChannels::infer(const InputViews& inputs) const {
  require(inputs.shape(0)[axis] == std::ssize(encodings),
          "there are {} scales for axis {} of the shape {}", encodings.size(), axis,
          inputs.shape(0));
  return {TensorInfo(inputs.shape(0), DataType::F32)};
}

void DequantizeChannels::evaluate(const InputViews& inputs, Results outputs) const {
  const AxisSplit split(inputs.shape(0), axis);
  for (Index run = 0; run < split.outer * split.size; ++run) {
    dequantize_run(encodings[run % split.size], inputs[0], outputs[0], run * split.inner,
                   split.inner);
  }
}

}  // namespace muntin::ops
