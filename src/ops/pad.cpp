#include "ops/pad.hpp"

#include <array>

#include "core/math.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/concat.hpp"
#include "ops/elements.hpp"
#include "ops/gather.hpp"
#include "ops/generators.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

namespace muntin::ops {
namespace {

Index floor_mod(Index a, Index b) { return ((a % b) + b) % b; }

ValueList define_pad(Call& call) {
  using enum Pad::Mode;
  const auto mode = call.attributes.choice<Pad::Mode>(
      "mode", {{"constant", Constant}, {"reflect", Reflect}, {"edge", Edge}, {"wrap", Wrap}});
  const bool has_value = call[2] && call[2].partial_info().elements() != 0;
  return emit(Pad(mode), {call[0], call[1], has_value ? call[2] : call[0].literal(0), call[3]});
}

ValueList define_center_crop_pad(Call& call) {
  const Value x = call[0];
  const Value axes =
      x.literal(call.attributes.take<Dims>("axes").value_or(identity_order(x.rank())));
  const Value sizes = reshape(cast(call[1], DataType::S64), shape_of(axes));
  const Value growth = sizes - emit(Gather(0), {shape_of(x), axes});
  const Value before = growth / 2;
  return emit(Pad(Pad::Mode::Constant),
              {x, emit(Concat(0), {before, growth - before}), x.literal(0), axes});
}

}  // namespace

DefinitionTable pad_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"CenterCropPad", 2, 2, define_center_crop_pad},
      {"Pad", 2, 4, define_pad},
  });
  return definitions;
}

Value pad(Value x, Index axis, Index before, Index after) {
  return emit(Pad(Pad::Mode::Constant),
              {x, x.literal(Dims{before, after}), x.literal(0), x.literal(Dims{axis})});
}

Pad::Amounts Pad::amounts(const InputViews& inputs) const {
  const Dims along = axes.resolve(inputs);
  require(inputs.info(1).elements() == 2 * along.rank(), "{} axes need {} pads, not {}",
          along.rank(), 2 * along.rank(), inputs.info(1).elements());
  const auto amount = [&](int index) {
    const Index value = integer_at(inputs[1], index);
    require(value >= -max_elements && value <= max_elements, "the pad {} is too large", value);
    return value;
  };
  const Dims none = Dims::filled(inputs.info(0).rank(), 0);
  Amounts amounts{none, none};
  for (int i = 0; i < along.rank(); ++i) {
    amounts.before[along[i]] = amount(i);
    amounts.after[along[i]] = amount(along.rank() + i);
  }
  return amounts;
}

std::optional<Index> Pad::source(const Amounts& amounts, const Shape& input, int axis,
                                 Index position) const {
  // Cropping comes first, so what is cropped is not reflected or repeated either.
  const Index first = std::max<Index>(-amounts.before[axis], 0);
  const Index kept = input[axis] - first + std::min<Index>(amounts.after[axis], 0);
  const Index at = position - std::max<Index>(amounts.before[axis], 0);
  if (at >= 0 && at < kept) return first + at;
  if (mode == Mode::Constant) return std::nullopt;
  if (mode == Mode::Edge || kept == 1) return first + std::clamp<Index>(at, 0, kept - 1);
  if (mode == Mode::Wrap) return first + floor_mod(at, kept);
  if (mode == Mode::Symmetric) {
    return first + std::min(floor_mod(at, 2 * kept), floor_mod(-1 - at, 2 * kept));
  }
  return first + (kept - 1) - std::abs(floor_mod(at, 2 * (kept - 1)) - (kept - 1));
}

InfoList Pad::infer(const InputViews& inputs) const {
  require(inputs.info(2).elements() == 1 && inputs.type(2) == inputs.type(0),
          "the value to pad with must be one {}, not {}", inputs.type(0), inputs.info(2));
  const auto [before, after] = amounts(inputs);
  Shape shape = inputs.shape(0);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const Index kept =
        shape[axis] + std::min<Index>(before[axis], 0) + std::min<Index>(after[axis], 0);
    shape[axis] += before[axis] + after[axis];
    require(kept > 0 || shape[axis] == 0 || (kept == 0 && mode == Mode::Constant),
            "the pads {} and {} leave nothing of axis {} of the shape {}", before[axis],
            after[axis], axis, inputs.shape(0));
  }
  return {with_shape(inputs.info(0), shape)};
}

void Pad::evaluate(const InputViews& inputs, Results outputs) const {
  const Amounts padding = amounts(inputs);
  Index written = 0;
  for_each_position(outputs[0].shape(), [&](const Dims& at) {
    Index offset = 0;
    for (int axis = 0; axis < at.rank(); ++axis) {
      const std::optional<Index> from = source(padding, inputs.shape(0), axis, at[axis]);
      if (!from) return copy_run(inputs[2], 0, outputs[0], written++, 1);
      offset += *from * inputs.info(0).strides()[axis];
    }
    copy_run(inputs[0], offset, outputs[0], written++, 1);
  });
}

}  // namespace muntin::ops
