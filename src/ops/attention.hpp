#pragma once

#include <cstdint>

#include "ops/value.hpp"

namespace muntin::ops {

/// softmax(scale · queries · keys + mask) · values. The batch axes of all inputs broadcast.
struct Attention final : Operator {
  static constexpr int queries = 0;  ///< [..., M, D]
  static constexpr int keys = 1;     ///< [..., D, N]
  static constexpr int values = 2;   ///< [..., N, E]
  static constexpr int scale = 3;    ///< One element.
  /// Optional, and broadcast against the scores, [..., M, N], as in an Add.
  static constexpr int mask = 4;
  /// Optional: [..., 1, 1] of S64. Query m sees only the keys up to m + diagonal.
  static constexpr int diagonal = 5;
  /// Optional, and broadcast like the mask. Where it is not zero it replaces the scaled score,
  /// even a NaN, before the mask is added.
  static constexpr int fills = 6;

  /// The rows of scores that give each key the weight zero.
  enum class Guard : std::uint8_t {
    None,        ///< As in a Softmax, a row of −∞ gives NaN.
    NotANumber,  ///< Those whose softmax is NaN, as PyTorch's exporters have it.
    Masked,      ///< Those with nothing above the lowest F32, as in ONNX Runtime's Attention.
  };

  explicit Attention(Guard guard) : guard(guard) {}

  std::string name() const override { return "Attention"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;

  /// Checks the inputs, and returns [..., M, N].
  static Shape scores_shape(const InputViews& inputs);
  /// How many of `count` keys a query sees.
  static Index visible_keys(Index query, Index diagonal, Index count);

  Guard guard;
};

/// `Attention` of one new token, whose keys and values follow those of a cache. They are read where
/// they lie, so the cache's length is no part of a plan.
///
/// The inputs are numbered as those of `Attention`, which has the keys transposed. Here they are
/// [..., 1, D]. The queries may have a multiple of the keys' heads, and then neighbours share one.
/// There is no diagonal, and the scale is optional.
struct CachedAttention final : Operator {
  /// Shaped as the new ones, but with any number of rows. Each of the four may be F16.
  static constexpr int past_keys = Attention::fills + 1;
  static constexpr int past_values = past_keys + 1;

  CachedAttention(Attention::Guard guard, const Shape& batch) : guard(guard), batch(batch) {}

  std::string name() const override { return "CachedAttention"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  Attention::Guard guard;
  /// The queries' batch axes, as the mask and the fills are broadcast against them.
  Shape batch;
};

}  // namespace muntin::ops
