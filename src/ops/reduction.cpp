#include "ops/reduction.hpp"

#include <array>
#include <limits>

#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"
#include "ops/arithmetic.hpp"
#include "ops/elements.hpp"
#include "ops/generators.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"
#include "ops/wide_range.hpp"

namespace muntin::ops {
namespace {

/// What T is compared and accumulated as.
template <class T>
using Exact = std::conditional_t<std::is_integral_v<T>, T, double>;

/// The operation that folds in one more element, and the result for no elements.
template <class T>
std::pair<ArithmeticOperation, T> fold_of(Reduction reduction) {
  using Limits = std::numeric_limits<T>;
  const T most = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T least = Limits::has_infinity ? static_cast<T>(-most) : Limits::lowest();
  switch (reduction) {
    case Reduction::Prod: return {ArithmeticOperation::Mul, 1};
    case Reduction::Max: return {ArithmeticOperation::Max, least};
    case Reduction::Min: return {ArithmeticOperation::Min, most};
    default: return {ArithmeticOperation::Add, 0};
  }
}

template <class T>
T reduce_elements(Reduction reduction, const T* first, const LoopNest<1>& loops, Index count) {
  // Sums of integers are wide, so that a mean is right where their own type would wrap.
  using Wide = std::conditional_t<std::is_integral_v<T>, Index, double>;
  if (reduction == Reduction::Mean) {
    Wide sum = 0;
    loops.for_each_element([&](const auto& at) {
      sum = apply(ArithmeticOperation::Add, sum, convert<Wide>(first[at[0]]));
    });
    return convert<T>(apply(ArithmeticOperation::Div, sum, static_cast<Wide>(count)));
  }
  auto fold = fold_of<Exact<T>>(reduction);
  loops.for_each_element([&](const auto& at) {
    fold.second = apply(fold.first, fold.second, convert<Exact<T>>(first[at[0]]));
  });
  return convert<T>(fold.second);
}

/// Reduces any value as a call asks for its own input.
class Reducer {
 public:
  explicit Reducer(Call& call)
      : axes_(call[1]),
        defaults_to_all_(!call.attributes.flag("noop_with_empty_axes")),
        keeps_axes_(call.attributes.flag("keepdims", true)) {}

  Value operator()(Reduction reduction, Value x) const {
    // Dropping the axes in a node of its own lets the reduction run in any layout.
    if (!keeps_axes_ && axes_ && axes_.partial_info().elements() > 0) {
      return call("Squeeze", {node(reduction, x, true), axes_});
    }
    return node(reduction, x, keeps_axes_);
  }

  Value node(Reduction reduction, Value x, bool keeps_axes) const {
    Reduce op(reduction);
    op.defaults_to_all = defaults_to_all_;
    op.keeps_axes = keeps_axes;
    return emit(op, axes_ ? ValueList{x, axes_} : x);
  }

 private:
  Value axes_;
  bool defaults_to_all_;
  bool keeps_axes_;
};

template <Reduction Which>
ValueList define_reduce(Call& call) {
  return Reducer(call)(Which, call[0]);
}

ValueList define_reduce_l1(Call& call) {
  return Reducer(call)(Reduction::Sum, ops::call("Abs", call[0]));
}

ValueList define_reduce_sum_square(Call& call) {
  return Reducer(call)(Reduction::Sum, call[0] * call[0]);
}

ValueList define_reduce_l2(Call& call) {
  const Value x = in_wide_range(call[0]);
  return cast(ops::call("Sqrt", Reducer(call)(Reduction::Sum, x * x)), call[0].type());
}

ValueList define_reduce_log_sum(Call& call) {
  const Value sum = Reducer(call)(Reduction::Sum, in_wide_range(call[0]));
  return cast(ops::call("Log", sum), call[0].type());
}

ValueList define_reduce_log_sum_exp(Call& call) {
  const Reducer reducer(call);
  const Value x = in_wide_range(call[0]);
  // Taking off the maximum keeps exp in range. It is made finite, since inf - inf is NaN.
  const double most = x.type() == DataType::F32 ? std::numeric_limits<float>::max()
                                                : std::numeric_limits<double>::max();
  const Value shift =
      ops::call("Clip", {reducer.node(Reduction::Max, x, true), x.literal(-most), x.literal(most)});
  const Value sum = reducer(Reduction::Sum, ops::call("Exp", x - shift));
  return cast(ops::call("Log", sum) + reshape(shift, shape_of(sum)), call[0].type());
}

template <bool Largest>
ValueList define_arg_reduce(Call& call) {
  const Index axis = call.attributes.integer("axis", 0);
  const Value positions =
      emit(ArgReduce(Largest, axis, call.attributes.flag("select_last_index")), call.inputs);
  return call.attributes.flag("keepdims", true) ? positions : squeeze(positions, {axis});
}

}  // namespace

InfoList ArgReduce::infer(const InputViews& inputs) const {
  Shape shape = inputs.shape(0);
  const int axis = axes.single(inputs);
  require(shape[axis] > 0, "axis {} of the shape {} is empty", axis, shape);
  shape[axis] = 1;
  return {TensorInfo(shape, DataType::S64)};
}

void ArgReduce::evaluate(const InputViews& inputs, Results outputs) const {
  const AxisSplit data(inputs.shape(0), axes.single(inputs));
  visit_type(inputs.type(0), [&]<class T>() {
    for (Index i = 0; i < data.outer * data.inner; ++i) {
      const T* line = data_of<T>(inputs[0]) + start_of_line(data, i);
      const auto at = [&](Index k) { return convert<Exact<T>>(line[k * data.inner]); };
      Index best = 0;
      for (Index k = 1; k < data.size; ++k) {
        const bool beats = largest ? at(k) > at(best) : at(k) < at(best);
        if (beats || (prefers_last && at(k) == at(best))) best = k;
      }
      data_of<Index>(outputs[0])[i] = best;
    }
  });
}

DefinitionTable reduction_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"ArgMax", 1, 1, define_arg_reduce<true>},
      {"ArgMin", 1, 1, define_arg_reduce<false>},
      {"ReduceL1", 1, 2, define_reduce_l1},
      {"ReduceL2", 1, 2, define_reduce_l2},
      {"ReduceLogSum", 1, 2, define_reduce_log_sum},
      {"ReduceLogSumExp", 1, 2, define_reduce_log_sum_exp},
      {"ReduceMax", 1, 2, define_reduce<Reduction::Max>},
      {"ReduceMean", 1, 2, define_reduce<Reduction::Mean>},
      {"ReduceMin", 1, 2, define_reduce<Reduction::Min>},
      {"ReduceProd", 1, 2, define_reduce<Reduction::Prod>},
      {"ReduceSum", 1, 2, define_reduce<Reduction::Sum>},
      {"ReduceSumSquare", 1, 2, define_reduce_sum_square},
  });
  return definitions;
}

Value reduce(Reduction reduction, Value x, const Dims& axes) {
  return axes.rank() == 0 ? x : emit(Reduce(reduction), {x, x.literal(axes)});
}

std::string Reduce::name() const {
  constexpr std::array names{"ReduceSum", "ReduceMean", "ReduceProd", "ReduceMax", "ReduceMin"};
  return names.at(static_cast<int>(reduction));
}

Dims Reduce::reduced_axes(const InputViews& inputs) const {
  if (inputs.has(1) && inputs.info(1).elements() > 0) return axes.resolve(inputs);
  return identity_order(defaults_to_all ? inputs.info(0).rank() : 0);
}

Shape Reduce::kept_shape(const InputViews& inputs) const {
  Shape shape = inputs.shape(0);
  for (const Index axis : reduced_axes(inputs)) shape[axis] = 1;
  return shape;
}

InfoList Reduce::infer(const InputViews& inputs) const {
  if (keeps_axes) return {with_shape(inputs.info(0), kept_shape(inputs))};
  const Dims reduced = reduced_axes(inputs);
  Shape shape;
  for (int axis = 0; axis < inputs.info(0).rank(); ++axis) {
    if (std::ranges::count(reduced, axis) == 0) shape.push_back(inputs.shape(0)[axis]);
  }
  return {with_shape(inputs.info(0), shape)};
}

PartialInfo Reduce::partial_info(PartialInfoList inputs, int output) const {
  const bool names_no_axis =
      inputs.size() < 2 || inputs[1].type == DataType::Unknown || inputs[1].elements() == 0;
  if (keeps_axes || (names_no_axis && !defaults_to_all))
    return Operator::partial_info(inputs, output);
  return names_no_axis ? PartialInfo::of_rank(inputs[0].type, 0) : PartialInfo{inputs[0].type};
}

void Reduce::evaluate(const InputViews& inputs, Results outputs) const {
  const Strides& strides = inputs.info(0).strides();
  Shape group = Shape::filled(strides.rank(), 1);
  for (const Index axis : reduced_axes(inputs)) group[axis] = inputs.shape(0)[axis];
  const LoopNest<1> loops(Window(group), {strides});
  const Index count = group.elements();
  visit_type(inputs.type(0), [&]<class T>() {
    T* result = data_of<T>(outputs[0]);
    for_each_position(kept_shape(inputs), [&](const Dims& at) {
      const T* first = data_of<T>(inputs[0]) + (count == 0 ? 0 : dot(at, strides));
      *result++ = reduce_elements(reduction, first, loops, count);
    });
  });
  // The least of no truth values is true, which is 1 and not the largest byte.
  if (inputs.type(0) == DataType::Bool) {
    for (Index i = 0; i < outputs[0].info().elements(); ++i) {
      set_real(outputs[0], i, real_at(outputs[0], i));
    }
  }
}

}  // namespace muntin::ops
