#include "ops/rearrangement.hpp"

#include <array>
#include <limits>

#include "core/math.hpp"
#include "ops/arithmetic.hpp"
#include "ops/elements.hpp"
#include "ops/registry.hpp"

namespace muntin::ops {
namespace {

Region strided(const TensorInfo& input, const Shape& shape, const Strides& strides) {
  return {0, with_shape(input, shape).with_strides(strides)};
}

/// Inputs: the data, starts, ends, and optionally axes and steps.
struct Slice final : Rearrangement {
  /// They differ only in going backwards. There ONNX moves a start that lies before the first
  /// position onto it, and ONNX Runtime takes the largest integer for an open end.
  enum class Rules { Python, Onnx };

  explicit Slice(Rules rules) : rules(rules) {}

  std::string name() const override { return "Slice"; }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Slice::rules, &Slice::axes);
  }

  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }

  Region region(const InputViews& inputs, int /*output*/) const override {
    const Dims starts = inputs.integers(1);
    const Dims ends = inputs.integers(2);
    const Dims along = axes.resolve(inputs);
    const int count = starts.rank();
    const Dims steps = inputs.has(4) ? inputs.integers(4) : Dims::filled(count, 1);
    const bool axes_match = inputs.has(3) ? along.rank() == count : along.rank() >= count;
    require(ends.rank() == count && steps.rank() == count && axes_match,
            "there are {} starts, {} ends, {} axes and {} steps", count, ends.rank(), along.rank(),
            steps.rank());

    Shape shape = inputs.shape(0);
    Strides strides = inputs.info(0).strides();
    Index offset = 0;
    for (int i = 0; i < count; ++i) {
      const auto axis = static_cast<int>(along[i]);
      const auto [first, length, step] = clip({starts[i], ends[i], steps[i]}, shape[axis]);
      offset += first * strides[axis];
      shape[axis] = length;
      strides[axis] *= step;
    }
    return {offset, strided(inputs.info(0), shape, strides).info};
  }

  /// From a start, an end and a step to the first position, the length and a step that is in range.
  std::array<Index, 3> clip(const std::array<Index, 3>& bounds, Index size) const {
    require(bounds[2] != 0, "a step is 0");
    if (size == 0) return {0, 0, 1};
    const Index step = std::clamp(bounds[2], -size, size);
    const Index least = step > 0 ? 0 : -1;
    const auto position = [&](Index bound) {
      return std::clamp(bound < 0 ? bound + size : bound, least, least + size);
    };
    Index start = position(bounds[0]);
    Index end = position(bounds[1]);
    if (rules == Rules::Onnx && step < 0) {
      start = std::max<Index>(start, 0);
      if (bounds[1] == std::numeric_limits<std::int32_t>::max() ||
          bounds[1] == std::numeric_limits<Index>::max()) {
        end = -1;
      }
    }
    const Index distance = std::max<Index>(step > 0 ? end - start : start - end, 0);
    return {std::max<Index>(start, 0), ceil_div(distance, std::abs(step)), step};
  }

  Rules rules;
  Axes axes = Axes::from_input(3);
};

/// Inputs: the data, and optionally the parts' sizes. Without them the last part may be shorter.
struct Split final : Rearrangement {
  Split(Index axis, int parts) : axes({axis}), parts(parts) {}

  std::string name() const override { return "Split"; }

  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }

  InfoList infer(const InputViews& inputs) const override {
    const Index total = inputs.shape(0)[axes.single(inputs)];
    require(!inputs.has(1) || inputs.info(1).elements() == parts,
            "it has {} outputs, but another number of sizes", parts);
    InfoList infos;
    Index sum = 0;
    for (int part = 0; part < parts; ++part) {
      const Index size = size_of(inputs, part);
      require(size >= 0 && size <= total - sum, "part {} cannot take {} of the {} positions left",
              part, size, total - sum);
      sum += size;
      infos.push_back(densified(slab(inputs.info(0), axes.single(inputs), 0, size).info));
    }
    require(sum == total, "the parts' sizes add up to {}, but the axis has {}", sum, total);
    return infos;
  }

  Region region(const InputViews& inputs, int output) const override {
    Index start = inputs.has(1) ? 0 : output * size_of(inputs, 0);
    for (int part = 0; inputs.has(1) && part < output; ++part) start += size_of(inputs, part);
    return slab(inputs.info(0), axes.single(inputs), start, size_of(inputs, output));
  }

  Index size_of(const InputViews& inputs, int part) const {
    if (inputs.has(1)) return integer_at(inputs[1], part);
    const Index total = inputs.shape(0)[axes.single(inputs)];
    const Index share = ceil_div(total, parts);
    return part + 1 < parts ? share : total - (share * part);
  }

  Axes axes;
  int parts;
};

/// Inputs: the data, and how often to repeat it along each axis.
struct Tile final : Rearrangement {
  std::string name() const override { return "Tile"; }
  bool equals(const Operator& other) const override { return have_same(*this, other); }

  InfoList infer(const InputViews& inputs) const override {
    Shape shape = inputs.integers(1);
    require(shape.rank() == inputs.info(0).rank() && shape.elements() >= 0,
            "there are {} repeats for the shape {}", shape.rank(), inputs.shape(0));
    for (int axis = 0; axis < shape.rank(); ++axis) {
      shape[axis] = checked_product(shape[axis], inputs.shape(0)[axis]);
    }
    return {with_shape(inputs.info(0), shape)};
  }

  Region region(const InputViews& inputs, int /*output*/) const override {
    const Dims repeats = inputs.integers(1);
    Shape shape;
    Strides strides;
    const auto add_axis = [&](Index size, Index stride) {
      if (size == 1) return;
      shape.push_back(size);
      strides.push_back(stride);
    };
    for (int axis = 0; axis < repeats.rank(); ++axis) {
      add_axis(repeats[axis], 0);
      add_axis(inputs.shape(0)[axis], inputs.info(0).strides()[axis]);
    }
    return strided(inputs.info(0), shape, strides);
  }
};

/// Moves square blocks between the channels and the pixels of an NCHW image.
struct BlockShuffle final : Rearrangement {
  enum class Kind { SpaceToDepth, DepthToSpace, DepthToSpaceByChannel };

  BlockShuffle(Kind kind, Index block) : kind(kind), block(block) {
    require(block > 0 && checked_product(block, block) > 0, "blocksize is {}", block);
  }

  std::string name() const override {
    return kind == Kind::SpaceToDepth ? "SpaceToDepth" : "DepthToSpace";
  }

  InfoList infer(const InputViews& inputs) const override {
    const Shape& in = inputs.shape(0);
    require(in.rank() == 4, "the input must be NxCxHxW, not {}", in);
    const Index area = block * block;
    const bool to_depth = kind == Kind::SpaceToDepth;
    require(to_depth ? in[2] % block == 0 && in[3] % block == 0 : in[1] % area == 0,
            "the shape {} does not divide into blocks of {}x{}", in, block, block);
    const Shape out = to_depth
                          ? Shape{in[0], checked_product(in[1], area), in[2] / block, in[3] / block}
                          : Shape{in[0], in[1] / area, checked_product(in[2], block),
                                  checked_product(in[3], block)};
    return {with_shape(inputs.info(0), out)};
  }

  Region region(const InputViews& inputs, int /*output*/) const override {
    const Shape& in = inputs.shape(0);
    const Index depth = in[1] / (block * block);
    const auto shuffle = [&](const Shape& split, const Dims& order) {
      return Region{0, permuted(*reshaped(inputs.info(0), split), order)};
    };
    if (kind == Kind::SpaceToDepth) {
      return shuffle({in[0], in[1], in[2] / block, block, in[3] / block, block},
                     {0, 3, 5, 1, 2, 4});
    }
    if (kind == Kind::DepthToSpace) {
      return shuffle({in[0], block, block, depth, in[2], in[3]}, {0, 3, 4, 1, 5, 2});
    }
    return shuffle({in[0], depth, block, block, in[2], in[3]}, {0, 1, 4, 2, 5, 3});
  }

  Kind kind;
  Index block;
};

ValueList define_transpose(Call& call) {
  if (const auto order = call.attributes.take<Dims>("perm")) {
    return emit(Transpose(*order), call.inputs);
  }
  Dims reversed = identity_order(call[0].rank());
  std::ranges::reverse(reversed);
  return transpose(call[0], reversed);
}

ValueList define_slice(Call& call) { return emit(Slice(Slice::Rules::Onnx), call.inputs); }

ValueList define_split(Call& call) {
  const Index parts = call.attributes.integer("num_outputs", call.outputs);
  require(parts == call.outputs && parts > 0, "num_outputs is {}, but it has {} outputs", parts,
          call.outputs);
  const auto split = std::make_shared<Split>(call.attributes.integer("axis", 0), call.outputs);
  return call.builder.add_node(split, call.inputs, call.outputs);
}

ValueList define_tile(Call& call) {
  // Each repeated axis adds one to the region, so a tensor of high rank takes one at a time.
  const int rank = call[0].partial_info().rank().value_or(0);
  if (2 * rank <= max_rank) return emit(Tile(), call.inputs);
  Value tiled = call[0];
  for (int axis = 0; axis < rank; ++axis) {
    Dims only = Dims::filled(rank, 0);
    only[axis] = 1;
    const Value mask = tiled.literal(only);
    tiled = emit(Tile(), {tiled, (call[1] + -1) * mask + 1});
  }
  return tiled;
}

ValueList define_depth_to_space(Call& call) {
  using enum BlockShuffle::Kind;
  const auto kind = call.attributes.choice<BlockShuffle::Kind>(
      "mode", {{"DCR", DepthToSpace}, {"CRD", DepthToSpaceByChannel}});
  return emit(BlockShuffle(kind, call.attributes.required<Index>("blocksize")), call.inputs);
}

ValueList define_space_to_depth(Call& call) {
  const auto block = call.attributes.required<Index>("blocksize");
  return emit(BlockShuffle(BlockShuffle::Kind::SpaceToDepth, block), call.inputs);
}

}  // namespace

DefinitionTable rearrangement_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"DepthToSpace", 1, 1, define_depth_to_space},
      {"Expand", 2, 2, [](Call& call) -> ValueList { return expand(call[0], call[1]); }},
      {"Slice", 3, 5, define_slice},
      {"SpaceToDepth", 1, 1, define_space_to_depth},
      {"Split", 1, 2, define_split},
      {"Tile", 2, 2, define_tile},
      {"Transpose", 1, 1, define_transpose},
  });
  return definitions;
}

InfoList Rearrangement::infer(const InputViews& inputs) const {
  return {densified(region(inputs, 0).info)};
}

void Rearrangement::evaluate(const InputViews& inputs, Results outputs) const {
  for (int output = 0; output < std::ssize(outputs); ++output) {
    const Region source = region(inputs, output);
    copy_elements(view_of(inputs[0], source), {outputs[output].data(), densified(source.info)});
  }
}

Transpose::Transpose(const Dims& order) : order(order) {
  require(std::ranges::is_permutation(order, identity_order(order.rank())),
          "{} is not a permutation of the axes", list(order));
}

PartialInfo Transpose::partial_info(PartialInfoList inputs, int /*output*/) const {
  require(inputs[0].rank().value_or(order.rank()) == order.rank(),
          "it needs an input of rank {}, not {}", order.rank(), inputs[0].rank().value_or(0));
  return PartialInfo::of_rank(inputs[0].type, order.rank());
}

Region Transpose::region(const InputViews& inputs, int /*output*/) const {
  require(inputs.info(0).rank() == order.rank(), "it needs an input of rank {}, not the shape {}",
          order.rank(), inputs.shape(0));
  return {0, permuted(inputs.info(0), order)};
}

Value transpose(Value x, const Dims& order) {
  return order == identity_order(order.rank()) ? x : emit(Transpose(order), {x});
}

Value slice(Value x, Index axis, Index start, Index end) {
  return emit(Slice(Slice::Rules::Python),
              {x, x.literal(Dims{start}), x.literal(Dims{end}), x.literal(Dims{axis})});
}

Value slice(Value x, const Dims& axes, Value starts, Value ends, Value steps) {
  return emit(Slice(Slice::Rules::Python), {x, starts, ends, x.literal(axes), steps});
}

Value reversed(Value x, const Dims& axes) {
  const Value back = x.literal(Dims::filled(axes.rank(), -1));
  return slice(x, axes, back,
               x.literal(Dims::filled(axes.rank(), std::numeric_limits<Index>::min())), back);
}

PartialInfo Expand::partial_info(PartialInfoList inputs, int /*output*/) const {
  if (!inputs[0].rank() || !inputs[1].elements()) return {inputs[0].type};
  return PartialInfo::of_rank(inputs[0].type,
                              std::max<int>(*inputs[0].rank(), *inputs[1].elements()));
}

Region Expand::region(const InputViews& inputs, int /*output*/) const {
  const Shape shape = broadcast(inputs.shape(0), inputs.integers(1));
  return strided(inputs.info(0), shape, broadcast_strides(inputs.info(0), shape));
}

Value expand(Value x, Value shape) { return emit(Expand(), {x, shape}); }

}  // namespace muntin::ops
