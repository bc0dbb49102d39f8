#include "ops/detection.hpp"

#include <algorithm>
#include <cmath>

#include "core/interruption.hpp"
#include "core/math.hpp"
#include "core/tensor_views.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

struct Finding {
  /// Better ones come first, and then earlier ones.
  bool operator<(const Finding& other) const {
    return std::tuple(-score, label, box) < std::tuple(-other.score, other.label, other.box);
  }

  float score;
  Index box;
  Index label = 0;
};

/// A NaN is the worst score.
float ranked(float score) { return std::isnan(score) ? -HUGE_VALF : score; }

/// Moves to the front, best first, the candidates that no better one overlaps too much, and returns
/// up to `most` of them. `box_of` gives a box by its number.
template <class BoxOf>
std::span<Finding> suppress(std::span<Finding> candidates, Index most, float most_overlap,
                            const BoxOf& box_of) {
  std::ranges::sort(candidates, std::less());
  Index kept = 0;
  for (const Finding& candidate : candidates) {
    if (kept >= most) break;
    allow_interruption(20 * static_cast<double>(kept + 1));
    const auto hides = [&, box = box_of(candidate.box)](const Finding& better) {
      return overlap_of(box_of(better.box), box) > most_overlap;
    };
    if (std::ranges::none_of(candidates.first(kept), hides)) candidates[kept++] = candidate;
  }
  return candidates.first(kept);
}

class Detection {
 public:
  Detection(const DetectBoxes& op, const InputViews& inputs) : op_(op), scores_(inputs[1]) {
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
    return {ranked(score), box, label};
  }

  std::vector<Finding> survivors(std::vector<Finding> candidates, Index most) const {
    std::erase_if(candidates, [&](const Finding& one) { return one.score < op_.least_score; });
    const auto box_of = [&](Index box) { return boxes[box]; };
    candidates.resize(suppress(candidates, most, op_.most_overlap, box_of).size());
    return candidates;
  }

  const DetectBoxes& op_;
  const ConstTensorView& scores_;
};

ValueList define_non_max_suppression(Call& call) {
  ValueList inputs = call.inputs;
  for (Value& input : std::span(inputs).first(2)) {
    require_float(input.type());
    input = cast(input, DataType::F32);
  }
  const auto op = std::make_shared<SuppressBoxes>(call.attributes.flag("center_point_box"));
  const ValueList found = call.builder.add_node(op, inputs, 3);
  return ops::call("Slice", {found[0], found[0].literal(Dims{0}), found[1]});
}

}  // namespace

DefinitionTable detection_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"NonMaxSuppression", 2, 5, define_non_max_suppression},
  });
  return definitions;
}

InfoList DetectBoxes::infer(const InputViews& inputs) const {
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

PartialInfo DetectBoxes::partial_info(PartialInfoList /*inputs*/, int output) const {
  return PartialInfo::of_rank(DataType::F32, std::array{3, 2, 2, 1}[output]);
}

void DetectBoxes::evaluate(const InputViews& inputs, Results outputs) const {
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

Index SuppressBoxes::most_of_a_class(const InputViews& inputs) {
  if (!inputs.has(2)) return 0;
  return std::clamp<Index>(integer_at(inputs[2], 0), 0, inputs.shape(0)[1]);
}

float SuppressBoxes::overlap_limit(const InputViews& inputs) {
  const auto limit = static_cast<float>(inputs.has(3) ? real_at(inputs[3], 0) : 0);
  require(limit >= 0 && limit <= 1, "iou_threshold must be from 0 to 1, not {}", limit);
  return limit;
}

InfoList SuppressBoxes::infer(const InputViews& inputs) const {
  const Shape& boxes = inputs.shape(0);
  const Shape& scores = inputs.shape(1);
  require(scores.rank() == 3 && boxes == Shape{scores[0], scores[2], 4},
          "the boxes {} do not suit the scores {}", boxes, scores);
  for (int input = 2; input < std::ssize(inputs); ++input) {
    if (!inputs.has(input)) continue;
    require(inputs.info(input).elements() == 1, "input {} must be one number, not {}", input,
            inputs.shape(input));
  }
  static_assert(sizeof(Finding) == 3 * sizeof(Index));
  const Index rows = Shape{scores[0], scores[1], most_of_a_class(inputs)}.elements();
  return {{{rows, 3}, DataType::S64}, {{1}, DataType::S64}, {{boxes[1], 3}, DataType::S64}};
}

Box SuppressBoxes::box_at(const float* n) const {
  if (has_centres) {
    return {n[1] - (n[3] / 2), n[0] - (n[2] / 2), n[1] + (n[3] / 2), n[0] + (n[2] / 2)};
  }
  return {std::min(n[0], n[2]), std::min(n[1], n[3]), std::max(n[0], n[2]), std::max(n[1], n[3])};
}

void SuppressBoxes::evaluate(const InputViews& inputs, Results outputs) const {
  const float most_overlap = overlap_limit(inputs);
  const bool takes_all = !inputs.has(4);
  const double threshold = takes_all ? 0 : real_at(inputs[4], 0);
  const Index classes = inputs.shape(1)[1];
  const Index boxes = inputs.shape(1)[2];
  Index* row = data_of<Index>(outputs[0]);
  for (Index list = 0; list < inputs.shape(1)[0] * classes && boxes > 0; ++list) {
    const Index image = list / classes;
    const float* scores = data_of<float>(inputs[1]) + (list * boxes);
    Finding* const first = data_of<Finding>(outputs[2]);
    Finding* last = first;
    for (Index box = 0; box < boxes; ++box) {
      if (takes_all || scores[box] > threshold) *last++ = {ranked(scores[box]), box};
    }
    const auto box_of = [&](Index box) {
      return box_at(data_of<float>(inputs[0]) + (4 * ((image * boxes) + box)));
    };
    for (const Finding& kept :
         suppress({first, last}, most_of_a_class(inputs), most_overlap, box_of)) {
      row = std::ranges::copy(std::array{image, list % classes, kept.box}, row).out;
    }
  }
  *data_of<Index>(outputs[1]) = (row - data_of<Index>(outputs[0])) / 3;
}

}  // namespace muntin::ops
