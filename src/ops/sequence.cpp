#include "ops/sequence.hpp"

#include "core/tensor_views.hpp"
#include "ops/any_rank.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/choice.hpp"
#include "ops/concat.hpp"
#include "ops/elements.hpp"
#include "ops/gather.hpp"
#include "ops/generators.hpp"
#include "ops/heads.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"

namespace muntin::ops {
namespace {

using Packed = Sequence::Packed;

/// A record is an item's rank, its sizes, and then ones.
constexpr Index record_length = 1 + max_rank;

/// Concatenates or stacks the items of a packed sequence. Inputs: its elements and its records.
struct JoinItems final : Operator {
  JoinItems(Index axis, bool is_new_axis) : axis(axis), is_new_axis(is_new_axis) {}

  std::string name() const override { return "ConcatFromSequence"; }
  bool shapes_need(int input) const override { return input == 1; }
  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return {inputs[0].type};
  }

  /// With the new axis, if there is one.
  Shape item_shape(const InputViews& inputs, Index item) const {
    const Index* record = data_of<Index>(inputs[1]) + (item * record_length);
    Shape shape(std::span(record + 1, record[0]));
    if (!is_new_axis) return shape;
    shape.push_back(1);
    std::rotate(shape.begin() + resolve_axis(axis, shape.rank()), shape.end() - 1, shape.end());
    return shape;
  }

  InfoList infer(const InputViews& inputs) const override {
    const Index count = inputs.info(1).elements() / record_length;
    require(count > 0, "the sequence is empty");
    Shape shape = item_shape(inputs, 0);
    const int along = resolve_axis(axis, shape.rank());
    Index total = 0;
    for (Index item = 0; item < count; ++item) {
      const Shape own = item_shape(inputs, item);
      if (own.rank() == shape.rank()) shape[along] = own[along];
      require(own == shape, "the shapes {} and {} differ outside axis {}", item_shape(inputs, 0),
              own, along);
      total = checked_product(total + own[along], 1);
    }
    shape[along] = total;
    return {with_shape(inputs.info(0), shape)};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const int along = resolve_axis(axis, outputs[0].info().rank());
    const AxisSplit whole(outputs[0].shape(), along);
    for (Index item = 0, start = 0, from = 0; start < whole.size * whole.inner; ++item) {
      const Index run = item_shape(inputs, item)[along] * whole.inner;
      for (Index outer = 0; outer < whole.outer; ++outer, from += run) {
        copy_run(inputs[0], from, outputs[0], (outer * whole.size * whole.inner) + start, run);
      }
      start += run;
    }
  }

  Index axis;
  bool is_new_axis;
};

/// The elements of each slice in turn. Inputs: the whole, and where each slice ends.
struct FlattenSlices final : Operator {
  explicit FlattenSlices(Index axis) : axis(axis) {}

  std::string name() const override { return "SplitToSequence"; }
  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const override {
    return PartialInfo::of_rank(inputs[0].type, 1);
  }
  InfoList infer(const InputViews& inputs) const override {
    resolve_axis(axis, inputs.info(0).rank());
    return {with_shape(inputs.info(0), {inputs.info(0).elements()})};
  }

  void evaluate(const InputViews& inputs, Results outputs) const override {
    const AxisSplit whole(inputs.shape(0), resolve_axis(axis, inputs.info(0).rank()));
    Index start = 0;
    Index to = 0;
    for (const Index end : inputs[1].values<Index>()) {
      require(end >= start && end <= whole.size, "a part cannot go from {} to {}", start, end);
      const Index run = (end - start) * whole.inner;
      for (Index outer = 0; outer < whole.outer; ++outer, to += run) {
        copy_run(inputs[0], ((outer * whole.size) + start) * whole.inner, outputs[0], to, run);
      }
      start = end;
    }
  }

  Index axis;
};

/// A list of one S64.
Value as_position(Value number) { return reshape(cast(number, DataType::S64), Shape{1}); }

Value record_of(Value shape) {
  return slice(joined({shape_of(shape), shape, shape.literal(Dims::filled(max_rank, 1))}), 0, 0,
               record_length);
}

Value table_of(const Packed& items) { return reshape(items.records, Shape{-1, record_length}); }

/// The position among all elements at which an item starts.
Value offset_of_item(const Packed& items, Value position) {
  const Value before = slice(table_of(items), {0}, position.literal(Dims{0}), position);
  const Value sizes = reduce(Reduction::Prod, slice(before, 1, 1, record_length), {1});
  return reshape(reduce(Reduction::Sum, sizes, {0}), Shape{1});
}

/// The items from `first` up to `end`, neither of which counts from the end.
Packed items_between(const Packed& items, Value first, Value end) {
  return {slice(items.elements, {0}, offset_of_item(items, first), offset_of_item(items, end)),
          slice(items.records, {0}, first * record_length, end * record_length)};
}

Packed in_a_row(const std::vector<Packed>& parts) {
  ValueList elements;
  ValueList records;
  for (const Packed& part : parts) {
    elements.push_back(part.elements);
    records.push_back(part.records);
  }
  return {joined(elements), joined(records)};
}

Packed pack_item(Value item) { return {reshape(item, Shape{-1}), record_of(shape_of(item))}; }

Packed pack_slices(const Sequence::Slices& slices) {
  const auto& [whole, axis, starts, ends] = slices;
  const Value shape = shape_of(whole);
  const Value along = emit(Gather(0), {positions_of(shape, 0), shape.literal(Dims{axis})});
  if (!starts) {
    const Value record = record_of(joined({slice(shape, {0}, shape.literal(Dims{0}), along),
                                           slice(shape, {0}, along + 1, shape_of(shape))}));
    return {emit(FlattenSlices(axis), {whole, positions_of(whole, axis) + 1}),
            call("Tile", {record, axis_size(whole, axis)})};
  }
  const Value record = record_of(shape);
  const Value is_along = call("Equal", {positions_of(record, 0), along + 1});
  return {emit(FlattenSlices(axis), {whole, ends}),
          reshape(call("Where", {is_along, unsqueeze(ends - starts, {1}), record}), Shape{-1})};
}

/// From a position that may count from the end, and that must be less than `bound`.
Value resolved_position(Value position, Value length, Value bound) {
  const Value given = as_position(position);
  const Value zero = given.literal(0);
  const Value from_start = call("Where", {call("Less", {given, zero}), given + length, given});
  const Value is_inside =
      call("And", {call("GreaterOrEqual", {from_start, zero}), call("Less", {from_start, bound})});
  return checked(is_inside, from_start, "the position is outside the sequence");
}

/// The same in a sequence that is all tail, if the position is a constant.
std::optional<Index> position_in_tail(const Sequence& sequence, Value position, Index extra) {
  if (!std::holds_alternative<std::monostate>(sequence.head)) return {};
  if (position && !position.is_constant()) return {};
  const Index length = std::ssize(sequence.tail);
  const Index given = position ? integer_at(as_position(position).data(), 0) : -1;
  require(given >= -length && given < length + extra, "there is no position {} among {} tensors",
          given, length);
  return given < 0 ? given + length : given;
}

}  // namespace

Sequence Sequence::split(Value whole, Value sizes, Index axis, bool keeps_axis) {
  Sequence parts{whole.type(), whole.partial_info().rank(), true};
  if (!sizes && !keeps_axis) {
    if (parts.rank) resolve_axis(axis, (*parts.rank)--);
    parts.head = Sequence::Slices{whole, axis};
    return parts;
  }
  const Value size = axis_size(whole, axis);
  sizes = sizes ? cast(sizes, DataType::S64) : size.literal(1);
  if (sizes.rank() == 0) {
    sizes =
        checked(call("Greater", {sizes, size.literal(0)}), sizes, "a part's size must be positive");
    const Value starts = call("Range", {size.literal(0), size, sizes});
    parts.head = Sequence::Slices{whole, axis, starts, call("Min", {starts + sizes, size})};
    return parts;
  }
  const Value is_valid =
      call("And", {call("Equal", {reduce(Reduction::Sum, sizes, {0}), size}),
                   call("GreaterOrEqual", {reduce(Reduction::Min, sizes, {0}), size.literal(0)})});
  sizes = checked(is_valid, sizes, "the sizes of the parts do not add up to that of the axis");
  const Value ends = call("CumSum", {sizes, size.literal(0)});
  parts.head = Sequence::Slices{whole, axis, ends - sizes, ends};
  return parts;
}

Value Sequence::length(NodeBuilder& builder) const {
  Value count = builder.add_constant(scalar_tensor(Index{std::ssize(tail)}));
  if (const auto* items = std::get_if<Packed>(&head)) {
    count = count + shape_of(items->records) / record_length;
  } else if (const auto* slices = std::get_if<Sequence::Slices>(&head)) {
    count =
        count + (slices->ends ? shape_of(slices->ends) : axis_size(slices->whole, slices->axis));
  }
  return reshape(count, Shape{});
}

Value Sequence::at(Value position) const {
  if (const std::optional<Index> known = position_in_tail(*this, position, 0)) return tail[*known];
  const Value index = as_position(position);
  const auto pick = [&](Value list) { return emit(Gather(0), {list, index}); };
  if (const auto* slices = std::get_if<Sequence::Slices>(&head);
      slices != nullptr && tail.empty()) {
    const auto& [whole, axis, starts, ends] = *slices;
    return starts ? slice(whole, {axis}, pick(starts), pick(ends))
                  : emit(Gather(axis), {whole, reshape(index, Shape{})});
  }
  const Packed items = packed(position.builder());
  const Value record = reshape(pick(table_of(items)), Shape{record_length});
  const Value shape = slice(record, {0}, index.literal(Dims{1}), slice(record, 0, 0, 1) + 1);
  const Value first = offset_of_item(items, index);
  const Value item = reshape(
      slice(items.elements, {0}, first, first + reduce(Reduction::Prod, shape, {0})), shape);
  return has_items && rank ? with_rank(item, *rank) : item;
}

Sequence Sequence::inserted(Value item, Value position) const {
  require(item.type() == type, "the sequence holds {}, not {}", type, item.type());
  Sequence longer = *this;
  longer.rank =
      has_items && rank != item.partial_info().rank() ? std::nullopt : item.partial_info().rank();
  longer.has_items = true;
  // Each sequence has its own list of the tail, so a long one is packed.
  constexpr Index longest_tail = 256;
  if (!position && std::ssize(tail) >= longest_tail) {
    longer.head = packed(item.builder());
    longer.tail = item;
    return longer;
  }
  if (const auto known = position ? position_in_tail(*this, position, 1) : std::ssize(tail)) {
    longer.tail.insert(longer.tail.begin() + *known, item);
    return longer;
  }
  const Value count = as_position(length(item.builder()));
  const Value index = resolved_position(position, count, count + 1);
  const Packed items = packed(item.builder());
  longer.head = in_a_row({items_between(items, index * 0, index), pack_item(item),
                          items_between(items, index, count)});
  longer.tail.clear();
  return longer;
}

Sequence Sequence::erased(NodeBuilder& builder, Value position) const {
  Sequence shorter = *this;
  if (const std::optional<Index> known = position_in_tail(*this, position, 0)) {
    shorter.tail.erase(shorter.tail.begin() + *known);
    return shorter;
  }
  const Value count = as_position(length(builder));
  const Value index = resolved_position(position ? position : count.literal(-1), count, count);
  const Packed items = packed(builder);
  shorter.head =
      in_a_row({items_between(items, index * 0, index), items_between(items, index + 1, count)});
  shorter.tail.clear();
  return shorter;
}

Value Sequence::joined(NodeBuilder& builder, Index axis, bool is_new_axis) const {
  if (std::holds_alternative<std::monostate>(head) && !tail.empty()) {
    ValueList parts = tail;
    for (Value& part : parts) part = is_new_axis ? unsqueeze(part, {axis}) : part;
    return ops::joined(parts, axis);
  }
  const auto [elements, records] = packed(builder);
  const Value whole = emit(JoinItems(axis, is_new_axis), {elements, records});
  return has_items && rank ? with_rank(whole, *rank + (is_new_axis ? 1 : 0)) : whole;
}

Packed Sequence::packed(NodeBuilder& builder) const {
  std::vector<Packed> parts;
  if (const auto* items = std::get_if<Packed>(&head)) parts.push_back(*items);
  if (const auto* slices = std::get_if<Sequence::Slices>(&head))
    parts.push_back(pack_slices(*slices));
  std::ranges::transform(tail, std::back_inserter(parts), pack_item);
  if (!parts.empty()) return parts.size() == 1 ? parts[0] : in_a_row(parts);
  return {builder.add_constant(Tensor({{0}, type})),
          builder.add_constant(Tensor({{0}, DataType::S64}))};
}

Sequence Sequence::mapped(const std::function<Value(Value)>& change) const {
  Sequence changed = *this;
  if (const auto* items = std::get_if<Packed>(&head)) {
    changed.head = Packed{change(items->elements), change(items->records)};
  } else if (const auto* slices = std::get_if<Sequence::Slices>(&head)) {
    changed.head = Sequence::Slices{change(slices->whole), slices->axis, change(slices->starts),
                                    change(slices->ends)};
  }
  std::ranges::transform(tail, changed.tail.begin(), change);
  return changed;
}

}  // namespace muntin::ops
