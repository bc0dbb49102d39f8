#pragma once

#include <tuple>
#include <utility>

#include "ops/elements.hpp"
#include "ops/gemm_like.hpp"

namespace muntin::ops {

/// NumPy's matmul: batch axes broadcast, and a vector on either side loses its axis.
struct MatMul final : GemmLike {
  /// Both operands as stacks of matrices, [..., M, K] and [..., K, N], at their own strides.
  std::pair<TensorInfo, TensorInfo> matrices(const TensorInfo& a, const TensorInfo& b) const;

  /// The row and the column, and their length, for a position of `shape`, the GEMM's.
  std::tuple<Run, Run, Index> factors_at(const InputViews& inputs, const Shape& shape,
                                         const Dims& at) const;

  Shape unfused_shape(const InputViews& inputs) const override;
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &MatMul::weights_are_transposed, &MatMul::activation,
                     &MatMul::has_residual);
  }
  std::optional<int> channel_axis(int weights_rank) const override;
  std::shared_ptr<GemmLike> clone() const override { return std::make_shared<MatMul>(*this); }

  /// Whether the weights are [..., N, K], which spares a fully connected layer a copy of them.
  bool weights_are_transposed = false;

 private:
  std::string_view base_name() const override { return "MatMul"; }
  std::optional<int> unfused_rank(PartialInfoList inputs) const override;
  double sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const override;
};

/// Exact, and wrapping as integer arithmetic does. Nothing is fused into it.
struct IntegerMatMul final : Operator {
  explicit IntegerMatMul(MatMul layout) : layout(std::move(layout)) {}

  std::string name() const override { return "MatMul"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override {
    return layout.partial_info(inputs, output);
  }

  MatMul layout;
};

}  // namespace muntin::ops
