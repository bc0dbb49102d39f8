#pragma once

#include <optional>
#include <span>

#include "core/tensor_views.hpp"
#include "ops/operator.hpp"

/// @file
/// Masks that follow from shapes, in memory that is linear in their side.
///
/// A causal mask, a sliding window and a matrix of distances are Toeplitz matrices: an element
/// depends only on its column less its row. So each is a view, with the strides −1 and 1, of a list
/// that has one element for each diagonal. An Expand is a view too, with strides of 0. Elementwise
/// operators on such views are computed on the lists.

namespace muntin::runtime {

/// A tensor whose elements are known, as a view of far fewer.
struct Compact {
  /// Any dense tensor.
  static Compact of(const Tensor& tensor);

  ConstTensorView view() const { return view_of(list, region); }

  Tensor list;
  Region region;
};

/// The result of a node with one output, if it is compact. An input that is left out is a default
/// one. Those that the operator's shapes need are dense.
std::optional<Compact> evaluate_compactly(const ops::Operator& op, std::span<const Compact> inputs,
                                          const TensorInfo& result);

}  // namespace muntin::runtime
