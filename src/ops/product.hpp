#pragma once

#include "muntin/activation.hpp"
#include "ops/operator.hpp"

namespace muntin::ops {

/// A sum of products of data and weights, with what can be fused after it:
///
///     activation(product(data, weights) + bias + residual)
///
/// The bias has one value per index of the product's last axis, its channel. The residual is
/// broadcast against the product as in an Add. Both are optional.
class Product : public Operator {
 public:
  static constexpr int data = 0;
  static constexpr int weights = 1;
  static constexpr int bias = 2;
  static constexpr int residual = 3;

  std::string name() const final;
  Properties properties() const final { return {.is_compute_bound = true}; }
  Infos infer(const Operands& inputs) const final;
  void evaluate(const Operands& inputs, Results outputs) const final;
  Outline outline(Outlines inputs, int output) const final;

  /// Checks the data and the weights, and returns the shape before the residual is added.
  virtual Shape product_shape(const Operands& inputs) const = 0;
  /// The axis of weights of this rank that the channel runs along, if there is one.
  virtual std::optional<int> channel_axis(int weights_rank) const = 0;
  virtual std::shared_ptr<Product> clone() const = 0;

  Activation activation;
  /// Whether a residual was fused; for the name.
  bool has_residual = false;

 private:
  virtual std::string_view product_name() const = 0;
  virtual std::optional<int> product_rank(Outlines inputs) const = 0;
  /// One element of the product, at a position of `shape`, which is `product_shape`.
  virtual double product_at(const Operands& inputs, const Shape& shape, const Dims& at) const = 0;
};

}  // namespace muntin::ops
