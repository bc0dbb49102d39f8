#include <array>
#include <bit>
#include <numeric>

#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"
#include "ops/cast.hpp"
#include "ops/elements.hpp"
#include "ops/gather.hpp"
#include "ops/registry.hpp"
#include "ops/reshape.hpp"

/// @file
/// Operators that pick elements by their values. Where the number picked depends on them too, one
/// node counts and the next takes the count as a size. So a plan watches that number, not the data.

namespace muntin::ops {
namespace {

/// An integer that sorts as `value` does. Zeros are equal, and so are NaNs, which come last.
template <class T>
std::uint64_t sort_key(T value) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if constexpr (std::is_integral_v<T>) {
    return static_cast<std::uint64_t>(value) ^ (std::is_signed_v<T> ? sign : 0);
  } else {
    const auto real = convert<double>(value);
    const auto bits = std::bit_cast<std::uint64_t>(real + 0.0);
    return std::isnan(real) ? ~std::uint64_t{0} : bits ^ (sign | (0 - (bits >> 63)));
  }
}

/// Inputs: the data, and how many to take along the axis. Outputs: their positions, best first and
/// then earliest first; and scratch.
struct TopPositions final : Operator {
  struct Entry {
    auto operator<=>(const Entry&) const = default;

    std::uint64_t key;
    Index position;
  };

  TopPositions(Index axis, bool largest) : axis(axis), largest(largest) {}

  std::string name() const override { return "TopK"; }
  bool shapes_need(int input) const override { return input == 1; }

  PartialInfo partial_info(PartialInfoList inputs, int output) const override {
    return PartialInfo::of_rank(DataType::S64, output == 0 ? inputs[0].rank() : 2);
  }

  InfoList infer(const InputViews& inputs) const override {
    Shape shape = inputs.shape(0);
    const int along = resolve_axis(axis, shape.rank());
    const Dims k = inputs.integers(1);
    require(k.rank() == 1 && k[0] >= 0 && k[0] <= shape[along],
            "k must be one number from 0 to {}, not {}", shape[along], list(k));
    const Index size = std::exchange(shape[along], k[0]);
    return {TensorInfo(shape, DataType::S64), TensorInfo({size, 2}, DataType::S64)};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    if (outputs[0].info().elements() == 0) return;
    const int along = resolve_axis(axis, inputs.info(0).rank());
    const AxisSplit data(inputs.shape(0), along);
    const AxisSplit top(outputs[0].shape(), along);
    Entry* entries = data_of<Entry>(outputs[1]);
    const std::uint64_t flip = largest ? ~std::uint64_t{0} : 0;
    for (Index line = 0; line < data.outer * data.inner; ++line) {
      visit_type(inputs.type(0), [&]<class T>() {
        const T* values = data_of<T>(inputs[0]) + start_of_line(data, line);
        for (Index i = 0; i < data.size; ++i)
          entries[i] = {sort_key(values[i * data.inner]) ^ flip, i};
      });
      std::partial_sort(entries, entries + top.size, entries + data.size);
      Index* positions = data_of<Index>(outputs[0]) + start_of_line(top, line);
      for (Index i = 0; i < top.size; ++i) positions[i * top.inner] = entries[i].position;
    }
  }

  Index axis;
  bool largest;
};

/// How many of a Bool input's elements are true, as a list of one.
struct CountTrue final : Operator {
  std::string name() const override { return "CountTrue"; }
  PartialInfo partial_info(PartialInfoList /*inputs*/, int /*output*/) const override {
    return {DataType::S64, Shape{1}};
  }
  InfoList infer(const InputViews& /*inputs*/) const override { return {{{1}, DataType::S64}}; }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const std::span mask(data_of<std::uint8_t>(inputs[0]), inputs.info(0).elements());
    *data_of<Index>(outputs[0]) = std::ssize(mask) - std::ranges::count(mask, 0);
  }
};

/// Inputs: a Bool tensor, and CountTrue of it. Output: a column for each true element's position.
struct TruePositions final : Operator {
  std::string name() const override { return "NonZero"; }
  bool shapes_need(int input) const override { return input == 1; }

  PartialInfo partial_info(PartialInfoList /*inputs*/, int /*output*/) const override {
    return PartialInfo::of_rank(DataType::S64, 2);
  }

  InfoList infer(const InputViews& inputs) const override {
    return {TensorInfo({inputs.info(0).rank(), inputs.integers(1)[0]}, DataType::S64)};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const Shape& shape = inputs.shape(0);
    const Index count = outputs[0].shape()[1];
    const auto* mask = data_of<std::uint8_t>(inputs[0]);
    Index* positions = data_of<Index>(outputs[0]);
    Index found = 0;
    for_each_position(shape, [&](const Dims& at) {
      if (*mask++ == 0 || found == count) return;
      for (int axis = 0; axis < at.rank(); ++axis) positions[(axis * count) + found] = at[axis];
      ++found;
    });
  }
};

/// Sorts the slices along an axis into groups of equal ones.
struct GroupEqual final : Operator {
  /// The outputs are lists of S64. Those about groups have room for as many as there are slices.
  enum Output { FirstOfGroup, GroupOfSlice, SizeOfGroup, Scratch, Groups, Outputs };

  GroupEqual(Index axis, bool by_value) : axis(axis), by_value(by_value) {}

  std::string name() const override { return "Unique"; }

  PartialInfo partial_info(PartialInfoList /*inputs*/, int output) const override {
    return {DataType::S64, Shape{output == Groups ? 1 : Shape::dynamic}};
  }

  InfoList infer(const InputViews& inputs) const override {
    const Index slices = inputs.shape(0)[resolve_axis(axis, inputs.info(0).rank())];
    InfoList infos(Outputs, TensorInfo({slices}, DataType::S64));
    infos[Groups] = TensorInfo({1}, DataType::S64);
    return infos;
  }

  static std::strong_ordering compare(const ConstTensorView& tensor, const AxisSplit& data, Index a,
                                      Index b) {
    return visit_type(tensor.type(), [&]<class T>() {
      for (Index line = 0; line < data.outer * data.inner; ++line) {
        const T* values = data_of<T>(tensor) + start_of_line(data, line);
        const auto order = sort_key(values[a * data.inner]) <=> sort_key(values[b * data.inner]);
        if (std::is_neq(order)) return order;
      }
      return std::strong_ordering::equal;
    });
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const AxisSplit data(inputs.shape(0), resolve_axis(axis, inputs.info(0).rank()));
    Index* order = data_of<Index>(outputs[Scratch]);
    std::iota(order, order + data.size, 0);
    std::sort(order, order + data.size, [&](Index a, Index b) {
      const auto by_values = compare(inputs[0], data, a, b);
      return std::is_eq(by_values) ? a < b : std::is_lt(by_values);
    });
    // Each slice first notes its group's first slice, which is numbered before it in either order.
    Index* group_of = data_of<Index>(outputs[GroupOfSlice]);
    for (Index i = 0; i < data.size; ++i) {
      const bool repeats = i > 0 && std::is_eq(compare(inputs[0], data, order[i - 1], order[i]));
      group_of[order[i]] = repeats ? group_of[order[i - 1]] : order[i];
    }
    Index* sizes = data_of<Index>(outputs[SizeOfGroup]);
    std::fill_n(sizes, data.size, 0);
    Index groups = 0;
    for (Index i = 0; i < data.size; ++i) {
      const Index slice = by_value ? order[i] : i;
      const Index first = group_of[slice];
      if (first == slice) data_of<Index>(outputs[FirstOfGroup])[groups] = slice;
      group_of[slice] = first == slice ? groups++ : group_of[first];
      ++sizes[group_of[slice]];
    }
    *data_of<Index>(outputs[Groups]) = groups;
  }

  Index axis;
  /// Whether groups are in the order of their values, rather than of their first slices.
  bool by_value;
};

Value true_positions(Value mask) { return emit(TruePositions(), {mask, emit(CountTrue(), mask)}); }

/// The data and its axis. A call that names no axis means all elements as one list.
std::pair<Value, Index> data_and_axis(Call& call) {
  const std::optional<Index> axis = call.attributes.take<Index>("axis");
  return {axis ? call[0] : reshape(call[0], {-1}), axis.value_or(0)};
}

ValueList define_compress(Call& call) {
  const Value condition = call[1];
  require(condition.type() == DataType::Bool && condition.partial_info().rank().value_or(1) == 1,
          "the condition must be a list of Bool");
  const auto [data, axis] = data_and_axis(call);
  return emit(Gather(axis), {data, squeeze(true_positions(condition), {0})});
}

ValueList define_non_zero(Call& call) { return true_positions(cast(call[0], DataType::Bool)); }

ValueList define_top_k(Call& call) {
  const Index axis = call.attributes.integer("axis", -1);
  call.attributes.ignore("sorted");  // They always are.
  const auto op = std::make_shared<TopPositions>(axis, call.attributes.flag("largest", true));
  const Value positions = call.builder.add_node(op, call.inputs, 2)[0];
  return {ops::call("GatherElements", {call[0], positions}, {{"axis", axis}}), positions};
}

ValueList define_unique(Call& call) {
  using enum GroupEqual::Output;
  const auto [data, axis] = data_and_axis(call);
  const auto op = std::make_shared<GroupEqual>(axis, call.attributes.flag("sorted", true));
  const ValueList found = call.builder.add_node(op, data, Outputs);
  const auto filled_part = [&](Value list) {
    return ops::call("Slice", {list, list.literal(Dims{0}), found[Groups]});
  };
  const Value firsts = filled_part(found[FirstOfGroup]);
  return {emit(Gather(axis), {data, firsts}), firsts, found[GroupOfSlice],
          filled_part(found[SizeOfGroup])};
}

}  // namespace

DefinitionTable selection_definitions() {
  static constexpr auto definitions = std::to_array<Definition>({
      {"Compress", 2, 2, define_compress},
      {"NonZero", 1, 1, define_non_zero},
      {"TopK", 2, 2, define_top_k},
      {"Unique", 1, 1, define_unique},
  });
  return definitions;
}

}  // namespace muntin::ops
