#include "ops/selection.hpp"

#include <array>
#include <bit>

#include "core/math.hpp"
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

/// How many of a Bool input's elements are true, as a list of one.
struct CountTrue final : Operator {
  std::string name() const override { return "CountTrue"; }
  PartialInfo partial_info(PartialInfoList /*inputs*/, int /*output*/) const override {
    return {DataType::S64, Shape{1}};
  }
  InfoList infer(const InputViews& /*inputs*/) const override { return {{{1}, DataType::S64}}; }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const auto* mask = data_of<std::uint8_t>(inputs[0]);
    const Index size = inputs.info(0).elements();
    // A run of fixed length is vectorised.
    constexpr Index run = 128;
    Index count = 0;
    for (Index first = 0; first + run <= size; first += run) {
      std::uint8_t in_run = 0;
      for (Index i = 0; i < run; ++i) in_run += std::uint8_t{mask[first + i] != 0};
      count += in_run;
    }
    *data_of<Index>(outputs[0]) =
        count + (size % run) - std::count(mask + size - (size % run), mask + size, 0);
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
    if (count == 0 || shape.rank() == 0) return;
    const auto* mask = data_of<std::uint8_t>(inputs[0]);
    Index* positions = data_of<Index>(outputs[0]);
    Index* columns = positions + ((shape.rank() - 1) * count);
    const Index width = shape[-1];
    Index found = 0;
    for_each_position(subshape(shape, 0, shape.rank() - 1), [&](const Dims& row) {
      // Each column is written, and then kept or not, since a branch on the data is mispredicted.
      Index end = found;
      for (Index column = 0; column < width && end < count; ++column) {
        columns[end] = column;
        end += Index{mask[column] != 0};
      }
      for (int axis = 0; axis < row.rank(); ++axis) {
        std::fill_n(positions + (axis * count) + found, end - found, row[axis]);
      }
      found = end;
      mask += width;
    });
  }
};

/// The slices of a tensor along an axis.
template <class T>
struct Slices {
  /// Calls `visit(offset)` for each element of the first slice, while that returns true.
  template <class Visitor>
  void while_elements(const Visitor& visit) const {
    for (Index outer = 0; outer < split.outer; ++outer) {
      for (Index i = 0; i < split.inner; ++i) {
        if (!visit((outer * split.size * split.inner) + i)) return;
      }
    }
  }

  std::uint64_t key(Index slice, Index offset) const {
    return sort_key(values[(slice * split.inner) + offset]);
  }

  std::strong_ordering compare(Index a, Index b) const {
    std::strong_ordering order = std::strong_ordering::equal;
    while_elements([&](Index at) { return std::is_eq(order = key(a, at) <=> key(b, at)); });
    return order;
  }

  std::uint64_t hash(Index slice) const {
    std::uint64_t bits = 0;
    while_elements([&](Index at) {
      bits = (bits ^ key(slice, at)) * 0x9e3779b97f4a7c15;
      bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15;
      return true;
    });
    return bits ^ (bits >> 32);
  }

  const T* values;
  AxisSplit split;
};

/// Finds the groups of equal slices along an axis.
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
    infos[Scratch] = TensorInfo({checked_product(slices, 2)}, DataType::S64);
    infos[Groups] = TensorInfo({1}, DataType::S64);
    return infos;
  }

  /// Numbers the groups as they first occur, through a hash table, and returns how many there are.
  template <class T>
  static Index find_groups(const Slices<T>& slices, Results outputs) {
    const std::span table = outputs[Scratch].values<Index>();
    Index* firsts = data_of<Index>(outputs[FirstOfGroup]);
    std::ranges::fill(table, -1);
    Index groups = 0;
    for (Index slice = 0; slice < slices.split.size; ++slice) {
      std::size_t place = slices.hash(slice) % table.size();
      while (table[place] >= 0 && std::is_neq(slices.compare(firsts[table[place]], slice))) {
        if (++place == table.size()) place = 0;
      }
      if (table[place] < 0) firsts[table[place] = groups++] = slice;
      data_of<Index>(outputs[GroupOfSlice])[slice] = table[place];
    }
    return groups;
  }

  template <class T>
  static void sort_groups(const Slices<T>& slices, Index groups, Results outputs) {
    const std::span group_of = outputs[GroupOfSlice].values<Index>();
    Index* firsts = data_of<Index>(outputs[FirstOfGroup]);
    Index* numbers = data_of<Index>(outputs[Scratch]);
    std::sort(firsts, firsts + groups,
              [&](Index a, Index b) { return std::is_lt(slices.compare(a, b)); });
    for (Index group = 0; group < groups; ++group) numbers[group_of[firsts[group]]] = group;
    for (Index& group : group_of) group = numbers[group];
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const AxisSplit split(inputs.shape(0), resolve_axis(axis, inputs.info(0).rank()));
    visit_type(inputs.type(0), [&]<class T>() {
      const Slices<T> slices{data_of<T>(inputs[0]), split};
      const Index groups = find_groups(slices, outputs);
      if (by_value) sort_groups(slices, groups, outputs);
      *data_of<Index>(outputs[Groups]) = groups;
    });
    const std::span sizes = outputs[SizeOfGroup].values<Index>();
    std::ranges::fill(sizes, 0);
    for (const Index group : outputs[GroupOfSlice].values<Index>()) ++sizes[group];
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

InfoList TopPositions::infer(const InputViews& inputs) const {
  Shape shape = inputs.shape(0);
  const int along = resolve_axis(axis, shape.rank());
  const Dims k = inputs.integers(1);
  require(k.rank() == 1 && k[0] >= 0 && k[0] <= shape[along],
          "k must be one number from 0 to {}, not {}", shape[along], list(k));
  const Index size = std::exchange(shape[along], k[0]);
  return {TensorInfo(shape, DataType::S64), TensorInfo({size, 2}, DataType::S64)};
}

void TopPositions::evaluate(const InputViews& inputs, Results outputs) const {
  struct Entry {
    auto operator<=>(const Entry&) const = default;
    std::uint64_t key;
    Index position;
  };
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

}  // namespace muntin::ops
