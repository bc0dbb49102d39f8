#pragma once

#include "ops/operator.hpp"

namespace muntin::ops {

/// The rotary embedding: it turns each of a head's first pairs of elements by an angle, and leaves
/// the rest.
struct Rotary final : Operator {
  static constexpr int data = 0;  ///< [batch, heads, positions, head size]
  /// [batch, positions, pairs], of which the first two may be 1.
  static constexpr int cosines = 1;
  static constexpr int sines = 2;

  explicit Rotary(bool is_interleaved, Index width = 0)
      : is_interleaved(is_interleaved), width(width) {}

  std::string name() const override { return "RotaryEmbedding"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;

  /// For `width`: all of a head.
  static constexpr Index whole = -1;

  /// Whether a pair's elements are neighbours, rather than as many apart as there are pairs.
  bool is_interleaved;
  /// How many elements the pairs must cover, unless it is 0.
  Index width;
};

}  // namespace muntin::ops
