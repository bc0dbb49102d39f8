#pragma once

#include "ops/operator.hpp"

namespace muntin::ops {

/// A cache [batch, ...], with each sequence's update written along `axis`.
struct TensorScatter final : Operator {
  static constexpr int cache = 0;
  static constexpr int update = 1;
  /// Optional: where each sequence's update starts.
  static constexpr int starts = 2;
  /// An optional list of one, which ONNX does not have. A cache that is shorter is filled up with
  /// zeros, and one that has no positions may then have any other sizes.
  static constexpr int least_length = 3;

  TensorScatter(Index axis, bool wraps) : axis(axis), wraps(wraps) {}

  std::string name() const override { return "TensorScatter"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  bool shapes_need(int input) const override { return input == least_length; }

  /// Throws unless so many steps may be written there, into a cache of this length.
  void check_start(Index start, Index steps, Index length) const;

  Index axis;
  /// Whether an update goes on at the cache's start.
  bool wraps;
};

}  // namespace muntin::ops
