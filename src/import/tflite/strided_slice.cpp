#include <bit>
#include <limits>

#include "import/tflite/node.hpp"
#include "ops/arithmetic.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

/// @file
/// STRIDED_SLICE is Python's x[a:b:c, i, None, ...]. An entry is one item between those brackets:
/// a number in each of the lists of begins, ends and steps, and a bit in each of the masks.

namespace muntin::tflite {
namespace {

/// A bound or a step that reaches beyond every axis.
constexpr Index beyond = std::numeric_limits<Index>::max();

bool has_bit(int mask, Index entry) { return (mask >> entry & 1) != 0; }

/// What the entries do. Those after an ellipsis count their axes from the end, so none needs the
/// input's rank.
struct Subscript {
  Dims added_axes;
  Dims dropped_axes;
  /// Those that cut an axis, and for each its axis and its step.
  Dims entries;
  Dims axes;
  Dims steps;
};

/// LiteRT gives an ellipsis at least one axis, and ignores the entries for which none is left.
int entries_in_effect(const file::StridedSlice& options, int count, std::optional<int> rank) {
  const int adding = options.new_axis_mask() & ~options.ellipsis_mask();
  const auto taken = [&] { return count - std::popcount(adding & ((1U << count) - 1)); };
  while (rank && taken() > *rank && !has_bit(adding, count - 1)) --count;
  return count;
}

Subscript subscript_of(const file::StridedSlice& options, const Dims& steps, Value x) {
  require(std::popcount(unsigned(options.ellipsis_mask())) <= 1, "it has more than one ellipsis");
  const int count = entries_in_effect(options, steps.rank(), x.partial_info().rank());
  Subscript subscript;
  for (int entry = 0, axis = 0; entry < count; ++entry, ++axis) {
    if (has_bit(options.ellipsis_mask(), entry)) {
      axis -= count;
    } else if (has_bit(options.new_axis_mask(), entry)) {
      subscript.added_axes.push_back(axis);
    } else {
      // A single index is a slice whose second element would lie beyond the axis.
      const bool shrinks = has_bit(options.shrink_mask(), entry);
      if (shrinks) subscript.dropped_axes.push_back(axis);
      require(steps[entry] != 0, "a step is 0");
      subscript.entries.push_back(entry);
      subscript.axes.push_back(axis);
      subscript.steps.push_back(shrinks ? beyond : steps[entry]);
    }
  }
  return subscript;
}

/// `given`, but `instead` for each of the entries that is in the mask.
Value unless_masked(Value given, Value instead, int mask, Dims entries) {
  for (Index& entry : entries) entry = has_bit(mask, entry) ? 1 : 0;
  return call("Where", {call("Equal", {given.literal(entries), given.literal(1)}), instead, given});
}

Value cut(Value x, const Node& node, const file::StridedSlice& options,
          const Subscript& subscript) {
  const Dims& entries = subscript.entries;
  const auto listed = [&](int input) {
    return call("Gather", {node.wide(input), x.literal(entries)});
  };
  const Value steps = x.literal(subscript.steps);
  const Value signs = call("Sign", {steps});
  const Value open_ends = signs * x.literal(Dims{beyond});
  const Value begins = unless_masked(listed(1), open_ends * -1, options.begin_mask(), entries);
  const int end_mask = options.end_mask() | options.shrink_mask();
  if (!options.end_is_offset()) {
    return ops::slice(x, subscript.axes, begins,
                      unless_masked(listed(2), open_ends, end_mask, entries), steps);
  }
  // An end is then a distance from where the slice really begins, in the step's direction.
  const Value rest = ops::slice(x, subscript.axes, begins, open_ends, signs);
  const Value lengths = call("Relu", {listed(2) * signs});
  return ops::slice(rest, subscript.axes, signs * 0,
                    unless_masked(lengths, open_ends * signs, end_mask, entries), steps * signs);
}

}  // namespace

ValueList import_strided_slice(const Node& node) {
  const auto& options = node.options<file::StridedSlice>(file::Options::StridedSlice);
  Value x = node.stored(0);
  const Subscript subscript = subscript_of(options, node.integers(3), x);
  x = ops::unsqueeze(x, subscript.added_axes);
  if (subscript.entries.rank() > 0) x = cut(x, node, options, subscript);
  return subscript.dropped_axes.rank() > 0 ? ops::squeeze(x, subscript.dropped_axes) : x;
}

}  // namespace muntin::tflite
