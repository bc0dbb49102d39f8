#pragma once

#include <algorithm>
#include <array>

#include "ops/operator.hpp"

namespace muntin::ops {

struct Box {
  float area() const { return std::max(bottom - top, 0.0F) * std::max(right - left, 0.0F); }

  float top;
  float left;
  float bottom;
  float right;
};

/// Intersection over union.
inline float overlap_of(const Box& a, const Box& b) {
  const float shared = Box{std::max(a.top, b.top), std::max(a.left, b.left),
                           std::min(a.bottom, b.bottom), std::min(a.right, b.right)}
                           .area();
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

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

/// Inputs, in F32: boxes, [images, boxes, 4]; scores, [images, classes, boxes]; and optionally the
/// most boxes of a class (S64), the most overlap and the score to exceed. Outputs: rows of image,
/// class and box, with room for all there might be; how many there are; and scratch.
struct SuppressBoxes final : Operator {
  explicit SuppressBoxes(bool has_centres) : has_centres(has_centres) {}
  std::string name() const override { return "NonMaxSuppression"; }
  bool shapes_need(int input) const override { return input == 2; }
  PartialInfo partial_info(PartialInfoList /*inputs*/, int output) const override {
    return {DataType::S64, output == 1 ? Shape{1} : Shape{Shape::dynamic, 3}};
  }

  static Index most_of_a_class(const InputViews& inputs);

  /// Throws if it is out of range.
  static float overlap_limit(const InputViews& inputs);

  InfoList infer(const InputViews& inputs) const override;

  Box box_at(const float* n) const;

  void evaluate(const InputViews& inputs, Results outputs) const override;

  /// Whether a box is x, y, width and height, rather than y and x of two opposite corners.
  bool has_centres;
};

}  // namespace muntin::ops
