#pragma once

#include "muntin/activation.hpp"
#include "ops/operator.hpp"

namespace muntin::ops {

/// A matmul or a convolution, with what can be fused after it:
///
///     activation(gemm(data, weights) + bias + residual)
///
/// The bias has one value per index of the result's last axis, its channel. The residual is
/// broadcast against the result as in an Add. Both are optional. With F32 data, the weights may be
/// F16 or BF16.
class GemmLike : public Operator {
 public:
  static constexpr int data = 0;
  static constexpr int weights = 1;
  static constexpr int bias = 2;
  static constexpr int residual = 3;

  std::string name() const final;
  Properties properties() const final { return {.is_compute_bound = true}; }
  InfoList infer(const InputViews& inputs) const final;
  void evaluate(const InputViews& inputs, Results outputs) const final;
  PartialInfo partial_info(PartialInfoList inputs, int output) const final;

  /// Checks the data and the weights, and returns the shape before the residual is added.
  virtual Shape unfused_shape(const InputViews& inputs) const = 0;
  /// The axis of weights of this rank that the channel runs along, if there is one.
  virtual std::optional<int> channel_axis(int weights_rank) const = 0;
  virtual std::shared_ptr<GemmLike> clone() const = 0;

  Activation activation;
  /// Whether a residual was fused; for the name.
  bool has_residual = false;

 private:
  virtual std::string_view base_name() const = 0;
  /// If it is not the data's, then the data and the weights are quantized values.
  virtual DataType result_type(DataType data_type) const { return data_type; }
  virtual std::optional<int> unfused_rank(PartialInfoList inputs) const = 0;
  /// One element of gemm(data, weights), at a position of `shape`, which is `unfused_shape`.
  virtual double sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const = 0;
};

}  // namespace muntin::ops
