#pragma once

#include <optional>

#include "muntin/tensor.hpp"

namespace muntin::ops {

/// A matrix of weights in 8 bits, with no zero points.
struct RoundedWeights {
  /// S8, in the matrix's shape.
  Tensor values;
  /// F32, [N, blocks]. Each block's largest weight becomes ±127.
  Tensor scales;
};

/// From a dense F32 matrix, [K, N] or if it is transposed [N, K], in blocks along K. Unset if a
/// weight is not finite.
std::optional<RoundedWeights> round_weights(const ConstTensorView& matrix, bool is_transposed,
                                            Index block_size);

}  // namespace muntin::ops
