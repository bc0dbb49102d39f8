#pragma once

#include <cmath>

#include "core/kernel_checks.hpp"
#include "core/shape_math.hpp"
#include "muntin/activation.hpp"

namespace muntin {

inline void check_activation(const Activation& activation) {
  require(activation.function <= Activation::Function::Round, "there is no activation number {}",
          static_cast<int>(activation.function));
}

/// The rules of each device's `Gemm`, whose `GemmInfo` this takes. Returns the settled dst.
template <class Info>
TensorInfo checked_gemm(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                        const TensorInfo& dst, const Info& info) {
  check_tensor("a", a, {DataType::F32, DataType::F16});
  check_same_type("b", b, "a", a);
  const Shape shape = checked_gemm_shape(as_matrices("a", a, info.transpose_a),
                                         as_matrices("b", b, info.transpose_b));
  if (!c.empty()) {
    check_same_type("c", c, "a", a);
    require(broadcasts_to(c.shape(), shape), "c has the shape {}, which does not broadcast to {}",
            c.shape(), shape);
  }
  require(std::isfinite(info.alpha) && std::isfinite(info.beta),
          "alpha and beta must be finite, not {} and {}", info.alpha, info.beta);
  check_activation(info.activation);
  return settle_output("dst", dst, {shape, a.type()});
}

}  // namespace muntin
