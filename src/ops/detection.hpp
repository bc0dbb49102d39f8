#pragma once

#include <array>

#include "ops/operator.hpp"

namespace muntin::ops {

/// The end of an SSD: decodes boxes, and keeps the best of those that overlap.
///
/// Inputs, in F32: each box's offsets from its anchor, [1, boxes, 4 or more]; its scores,
/// [1, boxes, classes], perhaps after one for the background; and the anchors, [boxes, 4]. Offsets
/// and anchors are y, x, height and width. Outputs, in F32 and best first: the corners, [1, n, 4];
/// the classes and the scores, [1, n]; and how many boxes were found, [1]. The rest is zero.
struct DetectBoxes final : Operator {
  std::string name() const override { return "DetectBoxes"; }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;

  Index most_detections = 0;
  Index classes = 0;
  Index classes_per_box = 1;
  /// If set, boxes compete within each class. Otherwise all do, each by its best score.
  std::optional<Index> most_per_class;
  float least_score = 0;
  /// Of intersection over union.
  float most_overlap = 0;
  /// What the offsets are divided by.
  std::array<float, 4> scales{};
};

}  // namespace muntin::ops
