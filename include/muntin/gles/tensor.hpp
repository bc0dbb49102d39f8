#pragma once

#include <memory>

#include "muntin/export.hpp"
#include "muntin/gles/context.hpp"
#include "muntin/tensor.hpp"

namespace muntin::gles {

/// A tensor in a shader storage buffer. Copies and views share the buffer, and keep it alive.
/// Reading, writing and mapping take effect in order with the kernels that were enqueued.
class MUNTIN_API Tensor {
 public:
  /// Empty: for `configure` to allocate.
  Tensor() = default;
  /// Allocates a dense tensor of this shape and type. Its elements are not set.
  Tensor(const Context& context, const TensorInfo& info);
  /// A dense copy.
  static Tensor copy_of(const Context& context, const ConstTensorView& source);
  /// The start of a buffer object of the application's, which stays the application's. Its size
  /// must be a multiple of 4 bytes.
  static Tensor wrap(const Context& context, unsigned buffer, const TensorInfo& info);

  // A move is a copy, so that no tensor is left with an info but no buffer.
  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) = default;

  /// Elements of the same type and buffer, at any strides, from `offset` elements after this
  /// tensor's first. Throws if they leave the buffer.
  [[nodiscard]] Tensor view(Index offset, const TensorInfo& info) const;

  const TensorInfo& info() const { return info_; }
  const Shape& shape() const { return info_.shape(); }
  DataType type() const { return info_.type(); }
  /// These, and all below, throw for an empty tensor.
  const Context& context() const;
  /// The GL name of the buffer, and how many elements into it the tensor starts.
  unsigned buffer() const;
  Index offset() const { return offset_; }

  /// Replaces the elements by those of a tensor of the same shape and type.
  void write(const ConstTensorView& source) const;
  /// Waits, and returns a dense copy.
  muntin::Tensor read() const;
  /// Waits, and maps the buffer for reading and writing until the result and its copies are gone.
  /// Until then, any other use of the buffer is refused.
  muntin::Tensor map() const;

  /// @cond
  class MUNTIN_HIDDEN Storage;
  /// @endcond

 private:
  Tensor(std::shared_ptr<Storage> storage, Index offset, TensorInfo info);

  std::shared_ptr<Storage> storage_;
  Index offset_ = 0;
  TensorInfo info_;
};

}  // namespace muntin::gles
