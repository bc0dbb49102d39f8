#pragma once

#include "ops/integer.hpp"

/// @file
/// In a dynamically quantized model only the weights have encodings. Each matmul's data gets one in
/// the run, from its range, and the sums become F32 again at once.

namespace muntin::ops {

/// ONNX's DynamicQuantizeLinear. From F32 to U8 values, their scale and their zero point.
struct DynamicQuantize final : Operator {
  explicit DynamicQuantize(bool is_by_row = false) : is_by_row(is_by_row) {}

  /// For values between these two, and for zero. A NaN gives the scale NaN.
  static Encoding encoding_of(float least, float most);

  std::string name() const override { return "DynamicQuantize"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;

  /// Whether each row has a scale and a zero point of its own. They are then lists.
  bool is_by_row;
};

/// Quantizes some values so, and dequantizes them again.
template <class T>
void round_dynamically(std::span<T> values) {
  const auto [least, most] = std::ranges::minmax(values);
  const Encoding encoding =
      DynamicQuantize::encoding_of(static_cast<float>(least), static_cast<float>(most));
  for (T& value : values) value = encoding.dequantize(encoding.quantize(static_cast<float>(value)));
}

/// A matmul of quantized data by a matrix of quantized weights, into F32:
///
///     (sums(data, weights) − data_zero_point·weight_sums) · (data_scale·weight_scales)
struct DynamicMatMul final : GemmLike {
  /// One for all, or for each row: in F32, and of the data's type.
  static constexpr int data_scale = 4;
  static constexpr int data_zero_point = 5;
  /// One for each channel: in F32, and in S32.
  static constexpr int weight_scales = 6;
  static constexpr int weight_sums = 7;

  /// `sums` is a matmul with no bias, no zero point for its data and no output stage.
  explicit DynamicMatMul(std::shared_ptr<const IntegerGemm> sums) : sums(std::move(sums)) {}

  Shape unfused_shape(const InputViews& inputs) const override {
    return sums->gemm->unfused_shape(inputs);
  }
  std::optional<int> channel_axis(int weights_rank) const override {
    return sums->gemm->channel_axis(weights_rank);
  }
  std::shared_ptr<GemmLike> clone() const override {
    return std::make_shared<DynamicMatMul>(*this);
  }

  std::shared_ptr<const IntegerGemm> sums;

 private:
  std::string_view base_name() const override { return "DynamicMatMul"; }
  DataType result_type(DataType /*data_type*/) const override { return DataType::F32; }
  std::optional<int> unfused_rank(PartialInfoList inputs) const override {
    return inputs[data].rank();
  }
  double sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const override;
};

}  // namespace muntin::ops
