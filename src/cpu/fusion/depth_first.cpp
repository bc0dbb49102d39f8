#include "cpu/fusion/depth_first.hpp"

#include <limits>

#include "cpu/fusion/band_kernel.hpp"
#include "cpu/fusion/step_fusion.hpp"

namespace muntin::cpu {
namespace {

using program::Buffer;
using program::Program;
using program::Step;

const Banded* banded(const Step& step) { return dynamic_cast<const Banded*>(step.kernel.get()); }

Index weight_bytes(std::span<const Step> steps) {
  Index bytes = 0;
  for (const Step& step : steps) bytes += step.argument(weights_slot).info.bytes();
  return bytes;
}

/// The bytes of the largest image that passes between the steps.
Index largest_image(std::span<const Step> steps) {
  Index bytes = 0;
  for (const Step& step : steps.subspan(1)) {
    bytes = std::max(bytes, step.argument(Slot::Src0).info.bytes());
  }
  return bytes;
}

/// Unset unless some layer slides, none does along a depth, and all agree on the images between
/// them.
std::optional<BandGeometry> shape_of(std::span<const Step> steps) {
  const auto slides = [](const Step& step) { return banded(step)->geometry().has_value(); };
  const auto sliding = std::ranges::find_if(steps, slides);
  if (sliding == steps.end()) return std::nullopt;
  Index height = banded(*sliding)->geometry()->y().input;
  Index width = banded(*sliding)->geometry()->x().input;
  BandGeometry shape;
  for (const Step& step : steps) {
    ops::SlidingAxis vertical{.input = height, .output = height};
    if (const std::optional<ops::Geometry> geometry = banded(step)->geometry()) {
      if (!geometry->z().is_pointwise()) return std::nullopt;
      if (geometry->y().input != height || geometry->x().input != width) return std::nullopt;
      vertical = geometry->y();
      height = vertical.output;
      width = geometry->x().output;
    }
    const TensorInfo dst = step.argument(Slot::Dst0).info;
    shape.layers.push_back({vertical, width, dst.shape()[-1] * element_size(dst.type())});
  }
  return shape;
}

class DepthFirstFusion final : public StepFusion {
 public:
  using StepFusion::StepFusion;

 private:
  /// A group that has to end before the large images do, ends with the smallest of them.
  std::size_t best_group(std::span<const Step> steps) const override {
    const auto goes_on = [&](std::size_t count) {
      return count < steps.size() && hands_on(steps[count - 1], steps[count]);
    };
    std::size_t best = 1;
    Index least_bytes = std::numeric_limits<Index>::max();
    for (std::size_t count = 2; count <= BandKernel::most_layers && goes_on(count - 1); ++count) {
      const Index bytes = goes_on(count) ? steps[count - 1].argument(Slot::Dst0).info.bytes() : 0;
      if (bytes <= least_bytes && pays(steps.first(count))) {
        best = count;
        least_bytes = bytes;
      }
    }
    return best;
  }

  void add_group(std::span<Step> steps) override {
    BandGeometry shape = *shape_of(steps);
    std::vector<BandKernel::Layer> layers;
    for (Step& step : steps) {
      layers.push_back({take_kernel<EngineKernel>(step)});
      for (const auto& [slot, operand] : step.arguments) {
        layers.back().tensors.set({slot, view_if_constant(operand)});
      }
    }
    add_step(steps,
             std::make_unique<BandKernel>(std::move(layers), std::move(shape),
                                          cache_bytes_ - weight_bytes(steps), threads()),
             {{Slot::Src0, steps.front().argument(Slot::Src0)},
              {residual_slot, steps.back().argument(residual_slot)},
              {Slot::Dst0, steps.back().argument(Slot::Dst0)}});
  }

  bool is_constant(const Operand& operand) const {
    return buffer_of(operand).kind == Buffer::Kind::Constant;
  }

  /// Any other tensor gets its address in a run.
  TensorView view_if_constant(const Operand& operand) const {
    if (!is_constant(operand)) return {nullptr, operand.info};
    const TensorView& whole = buffer_of(operand).constant;
    return view_of(whole, {operand.offset, operand.info});
  }

  /// Whether a step makes one image from one other, and from constants. The last of a group may
  /// also have an addend.
  bool is_layer(const Step& step, bool is_last) const {
    if (banded(step) == nullptr || !banded(step)->has_bands()) return false;
    return std::ranges::all_of(step.arguments, [&](const auto& argument) {
      const auto& [slot, operand] = argument;
      return slot == Slot::Src0 || is_dst(slot) || (is_last && slot == residual_slot) ||
             is_constant(operand);
    });
  }

  /// Whether `to` alone reads what `from` writes, pixel for pixel, and that is too large to stay in
  /// the cache.
  bool hands_on(const Step& from, const Step& to) const {
    if (!is_layer(from, false) || !is_layer(to, true)) return false;
    const Operand& written = from.argument(Slot::Dst0);
    const Operand& read = to.argument(Slot::Src0);
    return written.buffer == read.buffer && uses_of(written) == 2 && is_whole_temporary(written) &&
           is_whole_temporary(read) && written.info.bytes() >= cache_bytes_ &&
           written.shape()[-1] == read.shape()[-1];
  }

  /// Every band reads all weights, and every thread starts with rows that another computes too.
  /// Rows so wide that they overflow L2 still stay nearer than whole images would.
  bool pays(std::span<const Step> steps) const {
    const std::optional<BandGeometry> shape = shape_of(steps);
    if (!shape) return false;
    const Index weights = weight_bytes(steps);
    const Index repeated = (shape->reach() - 1) * (threads() - 1);
    const Index room = std::max(cache_bytes_, largest_image(steps) / 16);
    return weights + shape->bytes_for(1) <= room && weights <= cache_bytes_ / 3 &&
           repeated * 10 <= shape->layers[0].vertical.output;
  }

  /// What a group may count on of L2.
  Index cache_bytes_ = CpuInfo::host().l2_bytes / 4 * 3;
};

}  // namespace

void fuse_depth_first(Program& program, Assembler& assembler) {
  DepthFirstFusion(program, assembler).run();
}

}  // namespace muntin::cpu
