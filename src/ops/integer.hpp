#pragma once

#include <array>

#include "core/memory_budget.hpp"
#include "ops/gemm_like.hpp"
#include "ops/quantization.hpp"

/// @file
/// Operators from quantized values to quantized values, which give the same bytes on every tier.

namespace muntin::ops {

/// Any function of one quantized value. The table is in the order of the input's bytes.
struct Lookup final : Elementwise<Lookup> {
  using Table = std::array<std::uint8_t, 256>;

  Lookup(DataType type, const Table& table) : type(type), table(table) {}

  std::string name() const override { return "Lookup"; }
  DataType result_type(DataType /*last_input*/) const { return type; }
  void evaluate(const InputViews& inputs, Results outputs) const override;

  DataType type;
  Table table;
};

/// A float operator whose first inputs and whose result are quantized values, all of one type.
struct Quantized final : Operator {
  Quantized(OperatorPtr real, std::vector<Encoding> sources, const Encoding& result)
      : real(std::move(real)), sources(std::move(sources)), result(result) {}

  std::string name() const override { return "Quantized" + real->name(); }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override {
    return real->partial_info(inputs, output);
  }
  bool shapes_need(int input) const override { return real->shapes_need(input); }

  OperatorPtr real;
  std::vector<Encoding> sources;
  Encoding result;
};

/// What turns a sum of products into steps of the result. It is finite, so a sum of 0 stays 0.
inline float requantization_scale(float data, float weights, float result) {
  constexpr float most = std::numeric_limits<float>::max();
  return std::clamp(data * weights / result, -most, most);
}

/// A convolution or matmul of quantized data by quantized weights, summed exactly:
///
///     sum = gemm(data − data_zero_point, weights − weights_zero_points) + bias
struct IntegerGemm final : Operator {
  /// q = clamp(round(sum·scales[channel]) + zero point, min, max), in F32 and half to even.
  struct Requantization {
    std::vector<float> scales;
    Encoding encoding;
    std::int32_t min = 0;
    std::int32_t max = 0;
  };

  /// `gemm` has nothing fused into it, and `weights` have a channel axis. They have one zero
  /// point, or one for each channel.
  IntegerGemm(std::shared_ptr<const GemmLike> gemm, const ConstTensorView& weights,
              std::int32_t data_zero_point, std::vector<std::int32_t> zero_points);

  std::string name() const override { return "Integer" + gemm->name(); }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;

  bool has_one_zero_point() const {
    return std::equal(weights_zero_points.begin() + 1, weights_zero_points.end(),
                      weights_zero_points.begin());
  }
  DataType result_type() const { return stage ? stage->encoding.type : DataType::S32; }

  std::shared_ptr<const GemmLike> gemm;
  std::int32_t data_zero_point;
  /// These three have an entry for each channel. A sum is of the weights less their zero point.
  std::vector<std::int32_t> weights_zero_points;
  std::vector<std::int32_t> weight_sums;
  std::vector<std::int32_t> bias;

  /// Without it, the result is the sum in S32.
  std::optional<Requantization> stage;
  /// For all four lists of channels.
  Reservation reservation;
};

/// The same for weights that only a run knows: S32 sums of the bytes as they are. A matmul's
/// operands are matrices, or stacks of them.
struct ByteGemm final : Operator {
  explicit ByteGemm(std::shared_ptr<const GemmLike> gemm) : gemm(std::move(gemm)) {}

  std::string name() const override { return "Integer" + gemm->name(); }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override {
    return PartialInfo::of_rank(DataType::S32, gemm->partial_info(inputs, output).rank());
  }

  std::shared_ptr<const GemmLike> gemm;
};

}  // namespace muntin::ops
