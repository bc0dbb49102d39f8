#pragma once

#include <cstdint>
#include <vector>

#include "core/memory_budget.hpp"
#include "ops/elementwise.hpp"
#include "ops/value.hpp"

/// @file
/// In a graph, quantized values are plain U8 or S8, and it is these operators that say what they
/// stand for. Importers spell each quantized operator as a float one between them, and a pass fuses
/// the three.

namespace muntin::ops {

/// real = scale·(q − zero_point), for a whole tensor.
struct Encoding {
  /// Whether it is of 8 bits, with a zero point among them and a scale that is an ordinary number.
  bool is_usable() const;
  std::int32_t least() const { return type == DataType::U8 ? 0 : -128; }
  std::int32_t most() const { return least() + 255; }

  float dequantize(std::int32_t quantized_value) const {
    return static_cast<float>(quantized_value - zero_point) * scale;
  }
  /// Rounds half to even, and saturates. NaN gives the zero point.
  std::int32_t quantize(float real) const { return from_steps(real / scale); }
  /// The same, from a number of steps of the scale.
  std::int32_t from_steps(double steps) const;

  bool operator==(const Encoding&) const = default;

  DataType type = DataType::U8;
  float scale = 1;
  std::int32_t zero_point = 0;
};

/// From F32 to quantized values.
struct Quantize final : Elementwise<Quantize> {
  explicit Quantize(const Encoding& encoding) : encoding(encoding) {}

  std::string name() const override { return "Quantize"; }
  DataType result_type(DataType /*last_input*/) const { return encoding.type; }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Encoding encoding;
};

/// From quantized values to F32.
struct Dequantize final : Elementwise<Dequantize> {
  explicit Dequantize(const Encoding& encoding) : encoding(encoding) {}

  std::string name() const override { return "Dequantize"; }
  Properties properties() const override { return {.is_elementwise = true, .dequantizes = true}; }
  static DataType result_type(DataType /*last_input*/) { return DataType::F32; }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Encoding encoding;
};

/// The same for a constant with an encoding for each index along an axis.
struct DequantizeChannels final : Operator {
  DequantizeChannels(std::vector<Encoding> encodings, int axis)
      : reservation(std::ssize(encodings) * Index{sizeof(Encoding)}),
        encodings(std::move(encodings)),
        axis(axis) {}

  std::string name() const override { return "Dequantize"; }
  Properties properties() const override { return {.dequantizes = true}; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Reservation reservation;
  std::vector<Encoding> encodings;
  int axis;
};

/// An attribute that ONNX does not have, for an operator whose first input is of a 4-bit type. With
/// the value 4, that input's bytes each hold two neighbours along the last axis, low bits first.
/// With 8 they hold one, as those of its zero points always do.
inline constexpr const char* stored_bits = "stored_bits";

/// The same for a matrix of constants in blocks. Inputs: the bytes, the scales in F32, and zero
/// points of the bytes' type. The last two are matrices, with one element for each block.
struct DequantizeBlocks final : Operator {
  DequantizeBlocks(int bits, const Shape& block) : bits(bits), block(block) {}

  std::string name() const override { return "Dequantize"; }
  Properties properties() const override { return {.dequantizes = true}; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  /// 4 or 8.
  int bits;
  /// A block's rows and columns. Those at the ends may have fewer.
  Shape block;
};

/// `Quantize`, or the other way, by scales and zero points that are tensors. Inputs: the data, and
/// those two in F32, which broadcast.
struct BroadcastQuantization final : Elementwise<BroadcastQuantization> {
  /// To F32 it dequantizes.
  explicit BroadcastQuantization(DataType type) : type(type) {}

  std::string name() const override { return type == DataType::F32 ? "Dequantize" : "Quantize"; }
  static void check(const InputViews& /*inputs*/) {}
  DataType result_type(DataType /*last_input*/) const { return type; }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  DataType type;
};

/// ONNX's QuantizeLinear and DequantizeLinear. The scale and the zero point, which is optional, are
/// for the whole tensor or else along `axis`.
Value quantize(Value x, Value scale, Value zero_point, Index axis = 1);
Value dequantize(Value quantized, Value scale, Value zero_point, Index axis = 1);

}  // namespace muntin::ops
