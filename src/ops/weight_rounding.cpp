#include "ops/weight_rounding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/math.hpp"
#include "core/tensor_views.hpp"

namespace muntin::ops {
namespace {

constexpr Index most_lanes = 64;

/// Rounds `count` lines of `lanes` weights that are `stride` apart, where each lane is one block.
/// If both are the constant 1, the compiler vectorises along the lines.
template <class Lanes, class Stride>
bool round_blocks(const float* weights, Index count, Lanes lanes, Stride stride,
                  std::int8_t* __restrict values, float* __restrict scales) {
  // As integers, magnitudes keep their order, and NaN is above them all.
  std::array<std::int32_t, most_lanes> largest{};
  for (Index k = 0; k < count; ++k) {
    for (Index n = 0; n < lanes; ++n)
      largest[n] =
          std::max(largest[n], std::bit_cast<std::int32_t>(weights[(k * stride) + n]) & 0x7FFFFFFF);
  }
  std::array<float, most_lanes> factors;
  for (Index n = 0; n < lanes; ++n) {
    scales[n] = std::bit_cast<float>(largest[n]) / 127;
    if (!std::isfinite(scales[n])) return false;
    factors[n] = std::isnormal(scales[n]) ? 1 / scales[n] : 0;
  }
  for (Index k = 0; k < count; ++k) {
    for (Index n = 0; n < lanes; ++n) {
      // Adding this rounds, and leaves the integer in the low bits.
      values[(k * stride) + n] = static_cast<std::int8_t>(
          std::bit_cast<std::int32_t>((weights[(k * stride) + n] * factors[n]) + 0x1.8p23F));
    }
  }
  return true;
}

}  // namespace

std::optional<RoundedWeights> round_weights(const ConstTensorView& matrix, bool is_transposed,
                                            Index block_size) {
  constexpr std::integral_constant<Index, 1> one;
  const Index depth = matrix.shape()[is_transposed ? 1 : 0];
  const Index columns = matrix.shape()[is_transposed ? 0 : 1];
  const Index blocks = ceil_div(depth, block_size);
  RoundedWeights result{Tensor({matrix.shape(), DataType::S8}),
                        Tensor({{columns, blocks}, DataType::F32})};
  std::array<float, most_lanes> scales;
  const Index step = is_transposed ? 1 : std::ssize(scales);
  for (Index n = 0; n < columns; n += step) {
    const Index lanes = std::min(step, columns - n);
    for (Index block = 0, k = 0; block < blocks; ++block, k += block_size) {
      const Index at = is_transposed ? (n * depth) + k : (k * columns) + n;
      const auto round = [&](auto... layout) {
        return round_blocks(data_of<float>(matrix) + at, std::min(block_size, depth - k), layout...,
                            data_of<std::int8_t>(result.values) + at, scales.data());
      };
      if (!(is_transposed ? round(one, one) : round(lanes, columns))) return std::nullopt;
      for (Index i = 0; i < lanes; ++i)
        data_of<float>(result.scales)[((n + i) * blocks) + block] = scales[i];
    }
  }
  return result;
}

}  // namespace muntin::ops
