#pragma once

#include <cstdint>
#include <functional>
#include <variant>

#include "ops/value.hpp"

namespace muntin::ops {

/// ONNX's sequence of tensors, while a graph is built. A graph has only tensors, so whatever is
/// done to a sequence becomes nodes on the few that describe it, and usually none at all.
///
/// It is a *head*, whose length only a run may know, and then a *tail* of single tensors.
struct Sequence {
  /// Any items at all, as two lists: their elements, and a record of each one's shape.
  struct Packed {
    Value elements;
    Value records;
  };
  /// The slices of a tensor along an axis. Without starts and ends, each is one position, and has
  /// lost that axis.
  struct Slices {
    Value whole;
    Index axis = 0;
    Value starts{};
    Value ends{};
  };

  /// An optional is a sequence too, which is empty unless it has an element. That is its one item,
  /// or else all its items but a last one of no meaning.
  enum class Role : std::uint8_t { Sequence, OptionalTensor, OptionalSequence };

  /// As SplitToSequence does it.
  static Sequence split(Value whole, Value sizes, Index axis, bool keeps_axis);

  Value length(NodeBuilder& builder) const;
  Value at(Value position) const;
  /// Without a position, these work at the end.
  Sequence inserted(Value item, Value position = {}) const;
  Sequence erased(NodeBuilder& builder, Value position) const;
  Value joined(NodeBuilder& builder, Index axis, bool is_new_axis) const;

  /// The same with a packed head and no tail.
  Packed packed(NodeBuilder& builder) const;
  /// The same sequence from other tensors, such as those that a loop's body sees.
  Sequence mapped(const std::function<Value(Value)>& change) const;

  DataType type = DataType::F32;
  /// Of every item, if they are known to have one. It means nothing until `has_items`.
  std::optional<int> rank{};
  bool has_items = false;
  std::variant<std::monostate, Packed, Slices> head{};
  ValueList tail{};
  Role role = Role::Sequence;
};

}  // namespace muntin::ops
