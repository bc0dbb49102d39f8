#include "ops/detection.hpp"

#include <algorithm>
#include <cmath>

#include "core/math.hpp"
#include "core/tensors.hpp"

namespace muntin::ops {
namespace {

struct Box {
  float area() const { return std::max(bottom - top, 0.0F) * std::max(right - left, 0.0F); }

  float top;
  float left;
  float bottom;
  float right;
};

float overlap_of(const Box& a, const Box& b) {
  const float shared = Box{std::max(a.top, b.top), std::max(a.left, b.left),
                           std::min(a.bottom, b.bottom), std::min(a.right, b.right)}
                           .area();
  return shared > 0 ? shared / (a.area() + b.area() - shared) : 0;
}

struct Finding {
  /// Better ones come first, and then earlier ones.
  bool operator<(const Finding& other) const {
    return std::tuple(-score, label, box) < std::tuple(-other.score, other.label, other.box);
  }

  float score;
  Index box;
  Index label = 0;
};

class Detection {
 public:
  Detection(const DetectBoxes& op, const Operands& inputs) : op_(op), scores_(inputs[1]) {
    for (Index box = 0; box < inputs.shape(2)[0]; ++box) {
      const float* offset = data_of<float>(inputs[0]) + (box * inputs.shape(0)[2]);
      const float* anchor = data_of<float>(inputs[2]) + (box * 4);
      const auto span = [&](int axis) {
        const double centre =
            (double{offset[axis]} / op.scales[axis] * anchor[axis + 2]) + anchor[axis];
        const double half =
            std::exp(double{offset[axis + 2]} / op.scales[axis + 2]) * anchor[axis + 2] / 2;
        return std::pair<float, float>(centre - half, centre + half);
      };
      boxes.push_back({span(0).first, span(1).first, span(0).second, span(1).second});
    }
  }

  std::vector<Finding> within_each_class() const {
    std::vector<Finding> all;
    for (Index label = 0; label < op_.classes; ++label) {
      std::vector<Finding> candidates;
      for (Index box = 0; box < std::ssize(boxes); ++box) candidates.push_back(finding(box, label));
      std::ranges::copy(survivors(candidates, *op_.most_per_class), std::back_inserter(all));
    }
    std::ranges::sort(all, std::less());
    all.resize(std::min(std::ssize(all), op_.most_detections));
    return all;
  }

  /// With only each box's best class.
  std::vector<Finding> across_classes() const {
    std::vector<Finding> candidates;
    for (Index box = 0; box < std::ssize(boxes); ++box) {
      candidates.push_back({best_classes(box, 1)[0].score, box});
    }
    return survivors(candidates, op_.most_detections);
  }

  std::vector<Finding> best_classes(Index box, Index count) const {
    std::vector<Finding> all;
    for (Index label = 0; label < op_.classes; ++label) all.push_back(finding(box, label));
    count = std::min(count, op_.classes);
    std::ranges::partial_sort(all, all.begin() + count, std::less());
    all.resize(count);
    return all;
  }

  std::vector<Box> boxes;

 private:
  Finding finding(Index box, Index label) const {
    const float score =
        data_of<float>(scores_)[((box + 1) * scores_.shape()[2]) - op_.classes + label];
    return {std::isnan(score) ? -HUGE_VALF : score, box, label};
  }

  std::vector<Finding> survivors(std::vector<Finding> candidates, Index most) const {
    std::erase_if(candidates, [&](const Finding& one) { return one.score < op_.least_score; });
    std::ranges::sort(candidates, std::less());
    std::vector<Finding> kept;
    for (const Finding& candidate : candidates) {
      const auto hides = [&](const Finding& better) {
        return overlap_of(boxes[better.box], boxes[candidate.box]) > op_.most_overlap;
      };
      if (std::ssize(kept) < most && std::ranges::none_of(kept, hides)) kept.push_back(candidate);
    }
    return kept;
  }

  const DetectBoxes& op_;
  const ConstTensorView& scores_;
};

}  // namespace

Infos DetectBoxes::infer(const Operands& inputs) const {
  require_same_type(inputs, 3);
  require(inputs.type(0) == DataType::F32, "it takes F32, not {}", inputs.type(0));
  require(classes > 0 && most_detections > 0 && classes_per_box > 0,
          "the numbers of classes and of detections must be positive");
  const Shape& offsets = inputs.shape(0);
  const Index boxes = offsets.rank() == 3 ? offsets[1] : 0;
  const bool has_scores = inputs.shape(1) == Shape{1, boxes, classes} ||
                          inputs.shape(1) == Shape{1, boxes, classes + 1};
  require(offsets.rank() == 3 && offsets[0] == 1 && offsets[2] >= 4 && has_scores &&
              inputs.shape(2) == Shape{boxes, 4},
          "the offsets {}, the scores {} and the anchors {} do not suit one image and {} classes",
          offsets, inputs.shape(1), inputs.shape(2), classes);
  const Index count = checked_product(most_detections, classes_per_box);
  using enum DataType;
  return {{{1, count, 4}, F32}, {{1, count}, F32}, {{1, count}, F32}, {{1}, F32}};
}

Outline DetectBoxes::outline(Outlines /*inputs*/, int output) const {
  return Outline::of_rank(DataType::F32, std::array{3, 2, 2, 1}[output]);
}

void DetectBoxes::evaluate(const Operands& inputs, Results outputs) const {
  for (const TensorView& output : outputs) std::ranges::fill(output.values<float>(), 0);
  const Detection detection(*this, inputs);
  const auto write = [&](Index row, const Finding& finding) {
    const auto [top, left, bottom, right] = detection.boxes[finding.box];
    std::ranges::copy(std::array{top, left, bottom, right}, data_of<float>(outputs[0]) + (4 * row));
    data_of<float>(outputs[1])[row] = static_cast<float>(finding.label);
    data_of<float>(outputs[2])[row] = finding.score;
  };
  const auto found = most_per_class ? detection.within_each_class() : detection.across_classes();
  for (Index i = 0; i < std::ssize(found); ++i) {
    if (most_per_class) {
      write(i, found[i]);
      continue;
    }
    Index row = i * classes_per_box;
    for (const Finding& finding : detection.best_classes(found[i].box, classes_per_box))
      write(row++, finding);
  }
  *data_of<float>(outputs[3]) = static_cast<float>(found.size());
}

}  // namespace muntin::ops
