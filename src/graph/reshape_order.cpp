#include "graph/reshape_order.hpp"

#include <algorithm>
#include <vector>

namespace muntin::graph {
namespace {

/// Axes on both sides of a reshape that hold the same elements.
struct Group {
  Dims stored_axes;  ///< In their logical order, without those of size 1.
  Dims new_axes;
};

std::vector<Group> group_axes(const Shape& from, const Dims& order, const Shape& to) {
  std::vector<Group> groups;
  Index old_elements = 1;
  Index new_elements = 1;
  int old_axis = 0;
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (groups.empty() || (to[axis] != 1 && old_elements == new_elements)) groups.emplace_back();
    groups.back().new_axes.push_back(axis);
    for (new_elements *= to[axis]; old_elements < new_elements; old_elements *= from[old_axis++]) {
      if (from[old_axis] != 1) groups.back().stored_axes.push_back(order[old_axis]);
    }
  }
  return groups;
}

}  // namespace

std::optional<StoredReshape> reshape_as_stored(const Shape& from, const Dims& order,
                                               const Shape& to) {
  if (from.elements() == 0) return std::nullopt;
  std::vector<Group> groups = group_axes(from, order, to);
  std::ranges::sort(groups, {}, [](const Group& group) {
    return group.stored_axes.rank() == 0 ? -1 : group.stored_axes[0];
  });

  Dims sequence;
  Dims new_axes;
  for (const Group& group : groups) {
    const bool interleaves = sequence.rank() > 0 && group.stored_axes.rank() > 0 &&
                             std::ranges::min(group.stored_axes) < std::ranges::max(sequence);
    if (interleaves) return std::nullopt;
    sequence = concatenated(sequence, group.stored_axes);
    new_axes = concatenated(new_axes, group.new_axes);
  }

  // Axes of size 1 stay where they are, and the others take the remaining places in sequence.
  const Shape stored = permute(from, inverse_order(order));
  Dims before = identity_order(stored.rank());
  const Index* next = sequence.begin();
  for (Index& axis : before) {
    if (stored[axis] != 1) axis = *next++;
  }
  return StoredReshape{before, permute(to, new_axes), inverse_order(new_axes)};
}

}  // namespace muntin::graph
