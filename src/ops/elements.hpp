#pragma once

#include "core/loop_nest.hpp"
#include "core/shape_math.hpp"
#include "muntin/tensor.hpp"

/// @file
/// Access to elements of any type, which lets one reference serve them all.

namespace muntin::ops {

/// The tensor need not be aligned, here or in `integer_at`, so `infer` may read a file's weights.
double real_at(const ConstTensorView& tensor, Index offset);
/// Converts as a Cast does.
void set_real(const TensorView& tensor, Index offset, double value);

/// Throws unless the tensor holds integers.
Index integer_at(const ConstTensorView& tensor, Index offset);

/// Copies `count` consecutive elements between tensors of one type.
void copy_run(const ConstTensorView& source, Index from, const TensorView& destination, Index to,
              Index count);

/// The offset at which a line along the split's middle begins, for line < outer × inner.
inline Index start_of_line(const AxisSplit& split, Index line) {
  return (line / split.inner * split.size * split.inner) + (line % split.inner);
}

/// Evenly spaced elements of a tensor.
struct Run {
  const ConstTensorView& tensor;
  Index offset;
  Index stride;
};

/// Σ a[i]·b[i] for i < count, in float64.
double dot_product(const Run& a, const Run& b, Index count);

/// The loops over `shape` of tensors that are each broadcast to it.
template <class... Tensors>
LoopNest<sizeof...(Tensors)> broadcast_loops(const Shape& shape, const Tensors&... tensors) {
  return {Window(shape), {broadcast_strides(tensors.info(), shape)...}};
}

}  // namespace muntin::ops
