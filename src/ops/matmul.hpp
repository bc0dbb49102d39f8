#pragma once

#include <tuple>
#include <utility>

#include "ops/elements.hpp"
#include "ops/product.hpp"

namespace muntin::ops {

/// NumPy's matmul: batch axes broadcast, and a vector on either side loses its axis.
struct MatMul final : Product {
  /// Both operands as stacks of matrices, [..., M, K] and [..., K, N], at their own strides.
  std::pair<TensorInfo, TensorInfo> matrices(const TensorInfo& a, const TensorInfo& b) const;

  /// The row and the column, and their length, for a position of `shape`, the product's.
  std::tuple<Run, Run, Index> factors_at(const Operands& inputs, const Shape& shape,
                                         const Dims& at) const;

  Shape product_shape(const Operands& inputs) const override;
  std::optional<int> channel_axis(int weights_rank) const override;
  std::shared_ptr<Product> clone() const override { return std::make_shared<MatMul>(*this); }

  /// Whether the weights are [..., N, K], which spares a fully connected layer a copy of them.
  bool weights_are_transposed = false;

 private:
  std::string_view product_name() const override { return "MatMul"; }
  std::optional<int> product_rank(Outlines inputs) const override;
  double product_at(const Operands& inputs, const Shape& shape, const Dims& at) const override;
};

}  // namespace muntin::ops
