#pragma once

#include <cstddef>
#include <span>

#include "core/loop_nest.hpp"
#include "muntin/tensor.hpp"

/// @file
/// Making, viewing and copying tensors.

namespace muntin {

/// A part or a rearrangement of a tensor that strides can describe.
struct Region {
  Index offset = 0;  ///< In elements, from the tensor's first.
  TensorInfo info;
};

/// Where a region starts, in bytes. An empty one may start beyond its tensor, where no pointer may
/// go.
inline Index byte_offset(Index offset, const TensorInfo& info) {
  return info.elements() == 0 ? 0 : offset * element_size(info.type());
}

/// The positions from `start` on along `axis`, `count` of them.
Region slab(const TensorInfo& info, int axis, Index start, Index count);

ConstTensorView view_of(const ConstTensorView& tensor, const Region& region);
TensorView view_of(const TensorView& tensor, const Region& region);

/// Copies between tensors of one shape and element size, with any strides and alignment.
void copy_elements(const ConstTensorView& source, const TensorView& destination);
/// The same for the elements that `loops` visits.
void copy_elements(const ConstTensorView& source, const TensorView& destination,
                   const LoopNest<2>& loops);

/// Whether the tensor's address suits its type. Weights inside a model file need not.
bool is_aligned(const ConstTensorView& tensor);
inline Tensor aligned(const Tensor& tensor) {
  return is_aligned(tensor) ? tensor : Tensor::copy_of(tensor);
}

/// A tensor that holds a copy of `values`.
template <class T>
Tensor make_tensor(const Shape& shape, std::span<const T> values) {
  return Tensor::copy_of({values.data(), shape});
}

template <class T>
Tensor scalar_tensor(T value) {
  return Tensor::copy_of({&value, Shape{}});
}

/// The address of a tensor's first element, whose type the caller has checked.
template <class T>
const T* data_of(const ConstTensorView& tensor) {
  return static_cast<const T*>(tensor.data());
}

template <class T>
T* data_of(const TensorView& tensor) {
  return static_cast<T*>(tensor.data());
}

/// A new tensor whose bits are all 0.
Tensor zeros(const TensorInfo& info);

}  // namespace muntin
