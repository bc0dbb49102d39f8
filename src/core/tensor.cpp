#include "muntin/tensor.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/memory.hpp"
#include "core/shape_math.hpp"
#include "core/tensor_views.hpp"

namespace muntin {

TensorInfo::TensorInfo(const Shape& shape, DataType type, Quantization quantization)
    : shape_(shape),
      strides_(shape),
      elements_(shape.elements()),
      type_(type),
      quantization_(std::move(quantization)) {
  Index stride = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    strides_[axis] = stride;
    stride *= std::max<Index>(shape[axis], 1);
  }
}

TensorInfo TensorInfo::with_strides(const Strides& strides) const {
  require(strides.rank() == rank(), "there are {} strides for the shape {}", strides.rank(),
          shape_);
  // A stride that is never used keeps its dense value, so that equal layouts compare equal.
  TensorInfo info = densified(*this);
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape_[axis] > 1 && elements_ > 0) info.strides_[axis] = strides[axis];
  }
  return info;
}

bool TensorInfo::is_dense() const {
  Index stride = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (strides_[axis] != stride) return false;
    stride *= std::max<Index>(shape_[axis], 1);
  }
  return true;
}

std::string to_string(const TensorInfo& info) {
  if (info.empty()) return "unset";
  std::string words = text("{} {}", info.type(), info.shape());
  if (!info.is_dense()) words += text(" with strides {}", list(info.strides()));
  if (!info.quantization().empty()) words += text(" ({})", info.quantization());
  return words;
}

std::size_t ConstTensorView::checked_size(DataType wanted) const {
  require(storage_type(type()) == wanted, "the tensor holds {}, not {}", type(), wanted);
  require(info_.is_dense(), "the tensor is not dense: {}", info_);
  return info_.elements();
}

Tensor::Tensor(const TensorInfo& info) : Tensor(allocate(info.bytes()), densified(info)) {
  require(!info.empty(), "cannot allocate a tensor whose info is not set");
}

Tensor Tensor::copy_of(const ConstTensorView& source) {
  Tensor copy(source.info());
  copy_elements(source, copy);
  return copy;
}

}  // namespace muntin
