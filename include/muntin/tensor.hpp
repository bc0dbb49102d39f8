#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "muntin/data_type.hpp"
#include "muntin/export.hpp"
#include "muntin/quantization.hpp"
#include "muntin/shape.hpp"

namespace muntin {

/// Everything about a tensor but its address.
class MUNTIN_API TensorInfo {
 public:
  /// Empty: not set yet, for `configure` to fill in. A tensor with zero elements is not empty.
  TensorInfo() = default;
  /// A dense tensor, in row-major order.
  TensorInfo(const Shape& shape, DataType type, Quantization quantization = {});
  /// The same tensor with the caller's strides, which count elements.
  [[nodiscard]] TensorInfo with_strides(const Strides& strides) const;

  bool empty() const { return type_ == DataType::Unknown; }
  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  const Strides& strides() const { return strides_; }
  const Quantization& quantization() const { return quantization_; }

  Index elements() const { return elements_; }
  /// The bytes that the elements take, gaps not counted.
  Index bytes() const { return elements_ * element_size(type_); }
  /// Whether the elements lie in row-major order with no gaps.
  bool is_dense() const;

  bool operator==(const TensorInfo&) const = default;

 private:
  Shape shape_;
  Strides strides_;
  Index elements_ = 0;
  DataType type_ = DataType::Unknown;
  Quantization quantization_;
};

/// "F32 1x3x224x224", with the strides and quantization where there are any.
MUNTIN_API std::string to_string(const TensorInfo& info);

/// Someone else's memory, to be read as a tensor. It needs no padding, and no alignment beyond
/// that of one element.
class MUNTIN_API ConstTensorView {
 public:
  ConstTensorView() = default;
  /// `data` is the address of the first element.
  ConstTensorView(const void* data, TensorInfo info) : data_(data), info_(std::move(info)) {}
  template <class T>
    requires(data_type_of<T> != DataType::Unknown)
  ConstTensorView(const T* data, const Shape& shape) : data_(data), info_(shape, data_type_of<T>) {}

  const TensorInfo& info() const { return info_; }
  const Shape& shape() const { return info_.shape(); }
  DataType type() const { return info_.type(); }
  const void* data() const { return data_; }

  /// All elements. Throws unless the tensor is dense and T is its storage type.
  template <class T>
  std::span<const T> values() const {
    return {static_cast<const T*>(data_), checked_size(data_type_of<T>)};
  }

 protected:
  std::size_t checked_size(DataType wanted) const;

 private:
  friend class TensorPack;
  const void* data_ = nullptr;
  TensorInfo info_;
};

/// Someone else's memory, to be read and written as a tensor.
class TensorView : public ConstTensorView {
 public:
  TensorView() = default;
  TensorView(void* data, TensorInfo info) : ConstTensorView(data, std::move(info)) {}
  template <class T>
    requires(data_type_of<T> != DataType::Unknown)
  TensorView(T* data, const Shape& shape) : ConstTensorView(data, shape) {}

  void* data() const { return const_cast<void*>(ConstTensorView::data()); }

  /// All elements. Throws unless the tensor is dense and T is its storage type.
  template <class T>
  std::span<T> values() const {
    return {static_cast<T*>(data()), checked_size(data_type_of<T>)};
  }
};

/// A tensor that keeps its memory alive. Copies share that memory.
class MUNTIN_API Tensor : public TensorView {
 public:
  Tensor() = default;
  /// Allocates a dense tensor of this shape, type and quantization. Its elements are not set.
  explicit Tensor(const TensorInfo& info);
  /// Shares `memory`, which points to the first element.
  Tensor(std::shared_ptr<void> memory, TensorInfo info)
      : TensorView(memory.get(), std::move(info)), memory_(std::move(memory)) {}
  /// A dense copy.
  static Tensor copy_of(const ConstTensorView& source);

  // A move is a copy, so that no tensor is left with an address that it does not keep alive.
  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) = default;

  /// As `TensorView::values`, but not of a temporary, whose memory may go with it.
  template <class T>
  std::span<T> values() const& {
    return TensorView::values<T>();
  }
  template <class T>
  void values() const&& = delete;

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace muntin
