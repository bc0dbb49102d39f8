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
#include "ops/tensor_scatter.hpp"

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

ValueList define_tensor_scatter(Call& call) {
  const bool wraps = call.attributes.choice<bool>("mode", {{"linear", false}, {"circular", true}});
  return emit(TensorScatter(call.attributes.integer("axis", -2), wraps), call.inputs);
}

}  // namespace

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
