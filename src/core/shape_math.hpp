#pragma once

#include <optional>
#include <string>
#include <utility>

#include "muntin/tensor.hpp"

/// @file
/// Arithmetic on shapes, axes and strides.

namespace muntin {

/// Axis numbers, or any other short list with one number per axis.
using Dims = Shape;

/// "[1, -1, 4]".
std::string list(const Dims& numbers);

/// An axis in [0, rank), from one that may count from the end. Throws if it is out of range.
int resolve_axis(Index axis, int rank);

/// The sizes of the axes from `first` up to `last`.
Shape subshape(const Shape& shape, int first, int last);
Shape concatenated(Shape head, const Shape& tail);
/// With axes of size 1 put in front until it has `rank`.
Shape padded_to_rank(const Shape& shape, int rank);

/// A tensor seen as [outer, size, inner] around a run of its axes.
struct AxisSplit {
  AxisSplit(const Shape& shape, int axis) : AxisSplit(shape, axis, axis + 1) {}
  AxisSplit(const Shape& shape, int first, int last);

  Index outer;
  Index size;
  Index inner;
};

/// NumPy's broadcasting. Throws if the shapes do not go together.
Shape broadcast(const Shape& a, const Shape& b);
/// Whether `shape` broadcasts to `target` and leaves it as it is.
bool broadcasts_to(const Shape& shape, const Shape& target);
/// The strides that read a tensor as if it had the larger shape `target`.
Strides broadcast_strides(const TensorInfo& info, const Shape& target);

/// 0, 1, ..., rank - 1.
Dims identity_order(int rank);
/// result[i] = values[order[i]], as in a transpose.
Dims permute(const Dims& values, const Dims& order);
Dims inverse_order(const Dims& order);

/// A dense tensor of the same type and quantization.
TensorInfo with_shape(const TensorInfo& info, const Shape& shape);
inline TensorInfo densified(const TensorInfo& info) { return with_shape(info, info.shape()); }

/// The same elements with their axes permuted, or with the last two swapped.
TensorInfo permuted(const TensorInfo& info, const Dims& order);
TensorInfo matrix_transposed(const TensorInfo& info);

/// The distance between rows, if each row is contiguous and all are equally far apart.
std::optional<Index> row_pitch(const TensorInfo& info);
/// The same elements in the same order under another shape, if strides can express that.
std::optional<TensorInfo> reshaped(const TensorInfo& info, const Shape& shape);

/// Where a tensor's lowest element lies, and where its highest ends, counted from its first. Both
/// are 0 if it has none.
struct Reach {
  Index low = 0;
  Index high = 0;
};

Reach reach_of(const TensorInfo& info);

/// Steps `at` to the next position of `shape` in row-major order. False after the last one.
inline bool advance(Dims& at, const Shape& shape) {
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (++at[axis] < shape[axis]) return true;
    at[axis] = 0;
  }
  return false;
}

/// Calls `visit(at)` for every position of `shape`, in row-major order.
template <class Visitor>
void for_each_position(const Shape& shape, const Visitor& visit) {
  if (shape.elements() == 0) return;
  Dims at = Dims::filled(shape.rank(), 0);
  do {
    visit(std::as_const(at));
  } while (advance(at, shape));
}

/// The offset of the element at `at`.
inline Index dot(const Dims& at, const Strides& strides) {
  Index offset = 0;
  for (int axis = 0; axis < at.rank(); ++axis) offset += at[axis] * strides[axis];
  return offset;
}

}  // namespace muntin
