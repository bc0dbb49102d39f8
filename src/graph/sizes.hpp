#pragma once

#include <optional>
#include <vector>

#include "graph/builder.hpp"

/// @file
/// What a pass can learn about axes and sizes before the model's input shapes are known.

namespace muntin::graph {

/// Inputs from which an operator can tell its axes: the first has no data, size 2 along each
/// axis, and the highest rank if its own is not known. Unset unless the others are constant lists.
std::optional<std::vector<ConstTensorView>> stand_ins(const ops::ValueList& inputs);

/// A value's shape, with a number below −1 for each size that is not known yet. Two such numbers
/// are equal only if the sizes always are.
std::optional<Dims> traced_shape(ops::Value value);

/// The same for the elements of a list that is put together from shapes and constants.
std::optional<Dims> traced_sizes(Builder& graph, ops::Value list);

/// A value's shape, with the sizes that the last few layers fix whatever the inputs are, such as a
/// classifier's classes. The others are dynamic. Unset if its rank is not known.
std::optional<Shape> fixed_sizes(Builder& graph, ops::Value value, int depth = 12);

}  // namespace muntin::graph
