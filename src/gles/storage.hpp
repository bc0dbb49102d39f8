#pragma once

#include <span>

#include "gles/driver.hpp"
#include "muntin/gles/tensor.hpp"

namespace muntin::gles {

/// A buffer object.
class Tensor::Storage {
 public:
  /// Throws if the tensor is empty.
  static const std::shared_ptr<Storage>& of(const Tensor& tensor);
  /// Elements of any type, from `offset` of them into the buffer on. Throws if they leave it.
  static Tensor view(std::shared_ptr<Storage> storage, Index offset, TensorInfo info) {
    return {std::move(storage), offset, std::move(info)};
  }

  Storage(const Context& context, Index bytes, Driver::Usage usage = Driver::Usage::Tensor);
  /// One that stays the application's.
  Storage(const Context& context, const Range& whole);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  const Context context;
  const Range whole;
  /// Guarded by the context's scope.
  bool is_mapped = false;

 private:
  bool is_owned_ = false;
};

using Storage = Tensor::Storage;

/// From a tensor's lowest byte to its highest.
Range range_of(const Tensor& tensor);
/// The same, for a tensor that is about to be used in `context`, which is current.
Range usable_range(const Tensor& tensor, const Context& context);
/// Whether some element of one may be an element of the other.
bool overlap(const Tensor& a, const Tensor& b);

/// Copies dense tensors of one context to the host, with one wait for all of them.
void download(std::span<const Tensor> sources, std::span<const TensorView> destinations);

}  // namespace muntin::gles
