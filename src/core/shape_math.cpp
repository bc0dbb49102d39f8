#include "core/shape_math.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"

namespace muntin {

std::string list(const Dims& numbers) { return text("[{}]", join(numbers)); }

int resolve_axis(Index axis, int rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for a tensor of rank {}", axis,
          rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape subshape(const Shape& shape, int first, int last) {
  return Shape(std::span(shape.begin() + first, shape.begin() + last));
}

Shape concatenated(Shape head, const Shape& tail) {
  for (const Index size : tail) head.push_back(size);
  return head;
}

Shape padded_to_rank(const Shape& shape, int rank) {
  return concatenated(Shape::filled(rank - shape.rank(), 1), shape);
}

AxisSplit::AxisSplit(const Shape& shape, int first, int last)
    : outer(subshape(shape, 0, first).elements()),
      size(subshape(shape, first, last).elements()),
      inner(subshape(shape, last, shape.rank()).elements()) {}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result = padded_to_rank(a, std::max(a.rank(), b.rank()));
  for (int axis = -b.rank(); axis < 0; ++axis) {
    require(result[axis] == b[axis] || result[axis] == 1 || b[axis] == 1,
            "the shapes {} and {} cannot be broadcast together", a, b);
    if (b[axis] != 1) result[axis] = b[axis];
  }
  return result;
}

bool broadcasts_to(const Shape& shape, const Shape& target) {
  if (shape.rank() > target.rank()) return false;
  for (int axis = -shape.rank(); axis < 0; ++axis) {
    if (shape[axis] != 1 && shape[axis] != target[axis]) return false;
  }
  return true;
}

Strides broadcast_strides(const TensorInfo& info, const Shape& target) {
  Strides strides = Strides::filled(target.rank(), 0);
  for (int axis = -info.rank(); axis < 0; ++axis) {
    if (info.shape()[axis] != 1) strides[axis] = info.strides()[axis];
  }
  return strides;
}

Dims identity_order(int rank) {
  Dims order = Dims::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Dims permute(const Dims& values, const Dims& order) {
  Dims result;
  for (const Index axis : order) result.push_back(values[axis]);
  return result;
}

Dims inverse_order(const Dims& order) {
  Dims inverse = order;
  for (int axis = 0; axis < order.rank(); ++axis) inverse[order[axis]] = axis;
  return inverse;
}

TensorInfo with_shape(const TensorInfo& info, const Shape& shape) {
  return {shape, info.type(), info.quantization()};
}

TensorInfo permuted(const TensorInfo& info, const Dims& order) {
  return with_shape(info, permute(info.shape(), order))
      .with_strides(permute(info.strides(), order));
}

TensorInfo matrix_transposed(const TensorInfo& info) {
  Dims order = identity_order(info.rank());
  std::swap(order[-1], order[-2]);
  return permuted(info, order);
}

std::optional<Index> row_pitch(const TensorInfo& info) {
  const Index length = info.rank() == 0 ? 1 : info.shape()[-1];
  if (info.is_dense()) return length;
  const auto rows = reshaped(info, {info.elements() / length, length});
  if (!rows || (length > 1 && rows->strides()[1] != 1)) return std::nullopt;
  if (rows->strides()[0] < length) return std::nullopt;
  return rows->strides()[0];
}

Reach reach_of(const TensorInfo& info) {
  if (info.elements() == 0) return {};
  Reach reach{0, 1};
  for (int axis = 0; axis < info.rank(); ++axis) {
    const Index distance = (info.shape()[axis] - 1) * info.strides()[axis];
    (distance < 0 ? reach.low : reach.high) += distance;
  }
  return reach;
}

std::optional<TensorInfo> reshaped(const TensorInfo& info, const Shape& shape) {
  TensorInfo dense = with_shape(info, shape);
  if (info.is_dense()) return dense;
  // From the innermost axis out, each new axis takes a factor of an evenly spaced run of old ones.
  Strides strides = dense.strides();
  int old_axis = info.rank();
  Index run = 1;
  Index stride = 0;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    while (run % shape[axis] != 0) {
      --old_axis;
      if (info.shape()[old_axis] == 1) continue;
      if (run == 1) stride = info.strides()[old_axis];
      if (info.strides()[old_axis] != run * stride) return std::nullopt;
      run *= info.shape()[old_axis];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return dense.with_strides(strides);
}

}  // namespace muntin
