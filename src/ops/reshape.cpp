#include "ops/reshape.hpp"

#include <array>
#include <bitset>

#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

/// The first input's type, at its rank plus `sign` times the length of the second input.
PartialInfo partial_info_by_axes(PartialInfoList inputs, int sign) {
  const std::optional<Index> count = inputs.size() > 1 ? inputs[1].elements() : std::nullopt;
  if (!count || !inputs[0].rank()) return {inputs[0].type};
  return PartialInfo::of_rank(inputs[0].type, *inputs[0].rank() + (sign * *count));
}

std::bitset<max_rank> axis_set(const Dims& axes, int rank) {
  std::bitset<max_rank> set;
  for (const Index axis : axes) set.set(resolve_axis(axis, rank));
  require(std::cmp_equal(set.count(), axes.rank()), "the axes {} name one twice", list(axes));
  return set;
}

struct Reshape final : Reshaping {
  explicit Reshape(bool zero_keeps_size) : zero_keeps_size(zero_keeps_size) {}

  std::string name() const override { return "Reshape"; }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return PartialInfo::of_rank(inputs[0].type, inputs[1].elements());
  }

  Shape new_shape(const InputViews& inputs) const override {
    const Dims asked = inputs.integers(1);
    const auto check = [&](bool holds) {
      if (holds) return;
      fail(ErrorCode::InvalidArgument, "the input, of shape {}, cannot take the shape {}",
           inputs.shape(0), list(asked));
    };
    Shape shape = asked;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] != 0 || !zero_keeps_size) continue;
      check(axis < inputs.info(0).rank());
      shape[axis] = inputs.shape(0)[axis];
    }
    Index* open = std::ranges::find(shape, -1);
    if (open != shape.end()) *open = 1;
    check(std::ranges::all_of(shape, [](Index size) { return size >= 0; }));
    if (open != shape.end()) {
      check(shape.elements() > 0);
      *open = inputs.info(0).elements() / shape.elements();
    }
    check(shape.elements() == inputs.info(0).elements());
    return shape;
  }

  bool zero_keeps_size;
};

struct Flatten final : Reshaping {
  explicit Flatten(Index axis) : axis(axis) {}

  std::string name() const override { return "Flatten"; }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return PartialInfo::of_rank(inputs[0].type, 2);
  }

  Shape new_shape(const InputViews& inputs) const override {
    const int rank = inputs.info(0).rank();
    const int first = axis == rank ? rank : resolve_axis(axis, rank);
    const AxisSplit split(inputs.shape(0), first, rank);
    return {split.outer, split.size};
  }

  Index axis;
};

struct Squeeze final : Reshaping {
  std::string name() const override { return "Squeeze"; }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return partial_info_by_axes(inputs, -1);
  }

  Shape new_shape(const InputViews& inputs) const override {
    const Shape& old = inputs.shape(0);
    const auto named = axis_set(inputs.has(1) ? inputs.integers(1) : Dims(), old.rank());
    Shape shape;
    for (int axis = 0; axis < old.rank(); ++axis) {
      require(!named[axis] || old[axis] == 1, "axis {} of the shape {} is not of size 1", axis,
              old);
      if (inputs.has(1) ? !named[axis] : old[axis] != 1) shape.push_back(old[axis]);
    }
    return shape;
  }
};

struct Unsqueeze final : Reshaping {
  std::string name() const override { return "Unsqueeze"; }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return partial_info_by_axes(inputs, 1);
  }

  Shape new_shape(const InputViews& inputs) const override {
    const Dims axes = inputs.integers(1);
    Shape shape = Shape::filled(inputs.info(0).rank() + axes.rank(), 1);
    const auto added = axis_set(axes, shape.rank());
    const Index* old = inputs.shape(0).begin();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (!added[axis]) shape[axis] = *old++;
    }
    return shape;
  }
};

ValueList define_reshape(Call& call) {
  return emit(Reshape(!call.attributes.flag("allowzero")), call.inputs);
}

ValueList define_flatten(Call& call) {
  return flatten(call[0], call.attributes.integer("axis", 1));
}

}  // namespace

DefinitionTable reshape_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Flatten", 1, 1, define_flatten},
      {"Identity", 1, 1, [](Call& call) -> ValueList { return call[0]; }},
      {"Reshape", 2, 2, define_reshape},
      {"Squeeze", 1, 2, [](Call& call) -> ValueList { return emit(Squeeze(), call.inputs); }},
      {"Unsqueeze", 2, 2, [](Call& call) -> ValueList { return emit(Unsqueeze(), call.inputs); }},
  });
  return definitions;
}

InfoList Reshaping::infer(const InputViews& inputs) const {
  return {with_shape(inputs.info(0), new_shape(inputs))};
}

void Reshaping::evaluate(const InputViews& inputs, Results outputs) const {
  copy_run(inputs[0], 0, outputs[0], 0, inputs.info(0).elements());
}

Value reshape(Value x, Value shape) { return emit(Reshape(false), {x, shape}); }

Value flatten(Value x, Index axis) { return emit(Flatten(axis), {x}); }

Value squeeze(Value x, const Dims& axes) { return emit(Squeeze(), {x, x.literal(axes)}); }

Value unsqueeze(Value x, const Dims& axes) {
  return axes.rank() == 0 ? x : emit(Unsqueeze(), {x, x.literal(axes)});
}

}  // namespace muntin::ops
