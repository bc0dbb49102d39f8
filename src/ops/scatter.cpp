#include "ops/scatter.hpp"

#include <array>

#include "core/scalar_arithmetic.hpp"
#include "core/visit_type.hpp"
#include "ops/concat.hpp"
#include "ops/elements.hpp"
#include "ops/indexing.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

namespace muntin::ops {
namespace {

/// Where along `axis` a slab of `size` starts, if ScatterND's indices name just that, in order.
std::optional<Index> start_of_slab(const InputViews& inputs, int axis, Index size) {
  const AxisSplit data(inputs.shape(0), axis);
  const Index length = size * data.inner;
  Index start = 0;
  bool matches = true;
  for_each_indexed_run(inputs, 0, [&](Index in_data, Index in_list, Index /*count*/) {
    if (in_list == 0) start = in_data / data.inner;
    const Index expected =
        (((in_list / length * data.size) + start) * data.inner) + (in_list % length);
    matches = matches && in_data == expected;
  });
  return matches && start + size <= data.size ? std::optional(start) : std::nullopt;
}

/// PyTorch exports `x[:, a:b] = y` with an index for every element. As a concatenation it needs
/// none of them, and runs in any layout and on any device. Gives no value for another scatter.
Value as_concatenation(const Scatter& op, Value data, Value indices, Value updates) {
  if (!indices.is_constant() || !data.partial_info().is_static() ||
      !updates.partial_info().is_static()) {
    return {};
  }
  const auto without_data = [](Value x) {
    return ConstTensorView(nullptr, TensorInfo(*x.partial_info().shape, x.type()));
  };
  const Tensor positions = indices.data();
  const std::array<ConstTensorView, 3> inputs{without_data(data), positions, without_data(updates)};
  op.infer(inputs);
  const Index count = inputs[2].info().elements();
  for (int axis = 0; axis < positions.shape()[-1] && count > 0; ++axis) {
    Shape slab = inputs[0].shape();
    const Index end = std::exchange(slab[axis], 1);
    if (slab.elements() == 0 || count % slab.elements() != 0) continue;
    slab[axis] = count / slab.elements();
    const std::optional<Index> start = start_of_slab(inputs, axis, slab[axis]);
    if (!start) continue;
    ValueList parts = slab == inputs[2].shape() ? updates : reshape(updates, slab);
    if (*start > 0) parts.insert(parts.begin(), slice(data, axis, 0, *start));
    if (*start + slab[axis] < end) parts.push_back(slice(data, axis, *start + slab[axis], end));
    return parts.size() == 1 ? parts[0] : emit(Concat(axis), parts);
  }
  return {};
}

template <bool AlongAxis>
ValueList define_scatter(Call& call) {
  using enum ArithmeticOperation;
  const bool is_bool = call[0].type() == DataType::Bool;
  Scatter op;
  if (AlongAxis) op.axis = call.attributes.integer("axis", 0);
  op.reduction = call.attributes.choice<std::optional<ArithmeticOperation>>(
      "reduction", {{"none", std::nullopt},
                    {"add", is_bool ? Max : Add},
                    {"mul", Mul},
                    {"max", Max},
                    {"min", Min}});
  if (!AlongAxis && !op.reduction) {
    if (const Value joined = as_concatenation(op, call[0], call[1], call[2])) return joined;
  }
  return emit(op, call.inputs);
}

/// Writes steps into a cache. Inputs: the cache, the steps, and optionally where each sequence's
/// go.
struct TensorScatter final : Operator {
  /// An input that ONNX does not have: zeros are added to a cache that is shorter.
  static constexpr int least_length = 3;

  TensorScatter(Index axis, bool wraps) : axis(axis), wraps(wraps) {}

  std::string name() const override { return "TensorScatter"; }

  InfoList infer(const InputViews& inputs) const override {
    require_same_type(inputs, 2);
    Shape cache = inputs.shape(0);
    const int along = resolve_axis(axis, cache.rank());
    require(along > 0, "the axis cannot be the batch's");
    if (inputs.has(least_length))
      cache[along] = std::max(cache[along], inputs.integers(least_length)[0]);
    Shape steps = cache;
    steps[along] = std::min(cache[along], inputs.shape(1)[along]);
    require(inputs.shape(1) == steps, "the update {} does not suit the cache {}", inputs.shape(1),
            cache);
    if (inputs.has(2)) require_one_per_sequence(inputs, 2, cache[0]);
    return {with_shape(inputs.info(0), cache)};
  }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return std::ssize(inputs) > least_length
               ? PartialInfo::of_rank(inputs[0].type, inputs[0].rank())
               : inputs[0];
  }

  bool shapes_need(int input) const override { return input == least_length; }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const int along = resolve_axis(axis, inputs.info(0).rank());
    const AxisSplit cache(outputs[0].shape(), along);
    const Index old_length = inputs.shape(0)[along] * cache.inner;
    const Index length = cache.size * cache.inner;
    const Index size = element_size(inputs.type(0));
    for (Index outer = 0; outer < cache.outer && length > 0; ++outer) {
      copy_run(inputs[0], outer * old_length, outputs[0], outer * length, old_length);
      std::fill_n(data_of<std::byte>(outputs[0]) + (((outer * length) + old_length) * size),
                  (length - old_length) * size, std::byte{});
    }
    if (inputs.info(1).elements() == 0) return;
    const Index steps = inputs.shape(1)[along];
    for (Index outer = 0; outer < cache.outer; ++outer) {
      const Index sequence = outer / (cache.outer / inputs.shape(0)[0]);
      const Index start = inputs.has(2) ? integer_at(inputs[2], sequence) : 0;
      require(start >= 0 && (wraps || start <= cache.size - steps),
              "{} steps from {} on do not fit a cache of {}", steps, start, cache.size);
      for (Index step = 0; step < steps; ++step) {
        const Index place = ((start % cache.size) + step) % cache.size;
        copy_run(inputs[1], ((outer * steps) + step) * cache.inner, outputs[0],
                 ((outer * cache.size) + place) * cache.inner, cache.inner);
      }
    }
  }

  Index axis;
  bool wraps;
};

ValueList define_tensor_scatter(Call& call) {
  const bool wraps = call.attributes.choice<bool>("mode", {{"linear", false}, {"circular", true}});
  return emit(TensorScatter(call.attributes.integer("axis", -2), wraps), call.inputs);
}

}  // namespace

Value written_to_cache(Value cache, Value update, Value starts, Value least_length) {
  return emit(TensorScatter(-2, false), {cache, update, starts, least_length});
}

DefinitionTable scatter_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"ScatterElements", 3, 3, define_scatter<true>},
      {"ScatterND", 3, 3, define_scatter<false>},
      {"TensorScatter", 2, 3, define_tensor_scatter},
  });
  return definitions;
}

InfoList Scatter::infer(const InputViews& inputs) const {
  if (axis) check_element_indices(inputs, *axis);
  const TensorInfo updates(axis ? inputs.shape(1) : indexed_runs_shape(inputs, 0), inputs.type(0));
  require(inputs.shape(2) == updates.shape() && inputs.type(2) == updates.type(),
          "the updates must be {}, not {}", updates, inputs.info(2));
  return {densified(inputs.info(0))};
}

void Scatter::evaluate(const InputViews& inputs, Results outputs) const {
  copy_run(inputs[0], 0, outputs[0], 0, inputs.info(0).elements());
  visit_type(inputs.type(0), [&]<class T>() {
    const auto update = [&](Index in_data, Index in_list, Index count = 1) {
      const T* updates = data_of<T>(inputs[2]) + in_list;
      T* run = data_of<T>(outputs[0]) + in_data;
      for (Index i = 0; i < count; ++i) {
        run[i] = reduction ? apply(*reduction, run[i], updates[i]) : updates[i];
      }
    };
    axis ? for_each_indexed_element(inputs, *axis, update)
         : for_each_indexed_run(inputs, 0, update);
  });
}

}  // namespace muntin::ops
