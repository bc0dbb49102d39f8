#include "ops/generators.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "core/math.hpp"
#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"
#include "ops/gather.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

namespace muntin::ops {
namespace {

/// Inputs: the start, the limit and the step.
struct Range final : Operator {
  explicit Range(bool accumulates) : accumulates(accumulates) {}

  std::string name() const override { return "Range"; }
  bool equals(const Operator& other) const override {
    return have_same(*this, other, &Range::accumulates);
  }
  bool shapes_need(int /*input*/) const override { return true; }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return PartialInfo::of_rank(inputs[0].type, 1);
  }

  InfoList infer(const InputViews& inputs) const override {
    require_same_type(inputs, 3);
    for (const ConstTensorView& input : inputs) {
      require(input.info().elements() == 1, "it takes scalars, not the shape {}", input.shape());
    }
    // Wide enough for every S64.
    const auto number = [&](int input) -> long double {
      if (is_float(inputs.type(input))) return real_at(inputs[input], 0);
      return static_cast<long double>(integer_at(inputs[input], 0));
    };
    const auto single = [&](int input) { return static_cast<float>(number(input)); };
    const long double count = accumulates ? std::ceil((single(1) - single(0)) / single(2))
                                          : std::ceil((number(1) - number(0)) / number(2));
    require(std::isfinite(count) && count <= max_elements, "it cannot count from {} to {} by {}",
            real_at(inputs[0], 0), real_at(inputs[1], 0), real_at(inputs[2], 0));
    return {TensorInfo({static_cast<Index>(std::max(count, 0.0L))}, inputs.type(0))};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    using enum ArithmeticOperation;
    visit_type(inputs.type(0), [&]<class T>() {
      using Wide = std::conditional_t<std::is_integral_v<T>, Index, double>;
      const auto start = convert<Wide>(*data_of<T>(inputs[0]));
      const auto step = convert<Wide>(*data_of<T>(inputs[2]));
      T* values = data_of<T>(outputs[0]);
      const Index count = outputs[0].info().elements();
      for (Index i = 0; i < count; ++i) {
        values[i] = convert<T>(apply(Add, start, apply(Mul, static_cast<Wide>(i), step)));
      }
      for (Index i = 1; accumulates && i < count; ++i) {
        values[i] = convert<T>(apply(Add, convert<Wide>(values[i - 1]), step));
      }
    });
  }

  /// Whether it counts in F32 and adds the step up, rather than round each exact number once.
  bool accumulates;
};

/// Inputs: S64 positions along a new axis, that axis's size, and the values for off and on. A
/// position that is out of range turns nothing on.
struct OneHot final : Operator {
  explicit OneHot(Index axis) : axis(axis) {}

  std::string name() const override { return "OneHot"; }
  bool shapes_need(int input) const override { return input == 1; }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    const std::optional<int> rank = inputs[0].rank();
    return PartialInfo::of_rank(inputs[2].type, rank ? std::optional(*rank + 1) : std::nullopt);
  }

  InfoList infer(const InputViews& inputs) const override {
    const Dims depth = inputs.integers(1);
    require(depth.rank() == 1 && depth[0] >= 0, "the depth cannot be {}", list(depth));
    require(inputs.info(2).elements() == 2, "it takes two values, not {}", inputs.shape(2));
    Shape shape = concatenated(inputs.shape(0), depth);
    std::rotate(shape.begin() + resolve_axis(axis, shape.rank()), shape.end() - 1, shape.end());
    return {TensorInfo(shape, inputs.type(2))};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const AxisSplit split(outputs[0].shape(), resolve_axis(axis, outputs[0].info().rank()));
    visit_width(element_size(inputs.type(2)), [&]<class Word>() {
      const Word* values = data_of<Word>(inputs[2]);
      Word* result = data_of<Word>(outputs[0]);
      std::fill_n(result, outputs[0].info().elements(), values[0]);
      for (Index line = 0; line < split.outer * split.inner; ++line) {
        const Index at = data_of<Index>(inputs[0])[line];
        if (at < -split.size || at >= split.size) continue;
        result[start_of_line(split, line) + (resolve_index(at, split.size) * split.inner)] =
            values[1];
      }
    });
  }

  Index axis;
};

ValueList define_one_hot(Call& call) {
  return emit(OneHot(call.attributes.integer("axis", -1)),
              {cast(call[0], DataType::S64), cast(call[1], DataType::S64), call[2]});
}

ValueList define_hardmax(Call& call) {
  const Value x = call[0];
  require_float(x.type());
  const Index axis = call.attributes.integer("axis", -1);
  const Value largest = ops::call("ArgMax", x, {{"axis", axis}, {"keepdims", 0}});
  return emit(OneHot(axis), {largest, axis_size(x, axis), cast(x.literal(Dims{0, 1}), x.type())});
}

ValueList define_constant_of_shape(Call& call) {
  const Tensor value = call.attributes.take<Tensor>("value").value_or(scalar_tensor(0.0F));
  require(value.info().elements() == 1, "the value must be one element, not {}", value.shape());
  return expand(reshape(call.builder.add_constant(value), Shape{}), call[0]);
}

ValueList define_range(Call& call) {
  call.attributes.ignore("stash_type");  // Floats are always counted in float64.
  return emit(Range(false), call.inputs);
}

ValueList define_shape(Call& call) {
  constexpr Index all = std::numeric_limits<Index>::max();
  const Index start = call.attributes.integer("start", 0);
  const Index end = call.attributes.integer("end", all);
  const Value shape = shape_of(call[0]);
  return start == 0 && end == all ? shape : slice(shape, 0, start, end);
}

ValueList define_size(Call& call) {
  return squeeze(reduce(Reduction::Prod, shape_of(call[0]), {0}), {0});
}

}  // namespace

DefinitionTable generator_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"ConstantOfShape", 1, 1, define_constant_of_shape},
      {"Hardmax", 1, 1, define_hardmax},
      {"OneHot", 3, 3, define_one_hot},
      {"Range", 3, 3, define_range},
      {"Shape", 1, 1, define_shape},
      {"Size", 1, 1, define_size},
  });
  return definitions;
}

Value axis_size(Value x, Index axis) {
  return emit(Gather(0), {shape_of(x), x.literal(Dims{axis})});
}

Value accumulated_range(Value start, Value limit, Value step) {
  return emit(Range(start.type() == DataType::F32), {start, limit, step});
}

InfoList ShapeOf::infer(const InputViews& inputs) const {
  return {TensorInfo({inputs.info(0).rank()}, DataType::S64)};
}

void ShapeOf::evaluate(const InputViews& inputs, Results outputs) const {
  std::ranges::copy(inputs.shape(0), data_of<Index>(outputs[0]));
}

PartialInfo ShapeOf::partial_info(PartialInfoList inputs, int /*output*/) const {
  return {DataType::S64, Shape{inputs[0].rank().value_or(Shape::dynamic)}};
}

}  // namespace muntin::ops
