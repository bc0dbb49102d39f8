#include "ops/elements.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "core/scalar_arithmetic.hpp"
#include "core/tensor_views.hpp"
#include "core/visit_type.hpp"

namespace muntin::ops {
namespace {

template <class To>
To element_as(const ConstTensorView& tensor, Index offset) {
  return visit_type(tensor.type(), [&]<class T>() {
    std::array<std::byte, sizeof(T)> bytes;
    std::memcpy(bytes.data(), data_of<std::byte>(tensor) + (offset * Index{sizeof(T)}), sizeof(T));
    return convert<To>(std::bit_cast<T>(bytes));
  });
}

}  // namespace

double real_at(const ConstTensorView& tensor, Index offset) {
  return element_as<double>(tensor, offset);
}

void set_real(const TensorView& tensor, Index offset, double value) {
  if (tensor.type() == DataType::Bool) value = value != 0 ? 1 : 0;
  visit_type(tensor.type(), [&]<class T>() { data_of<T>(tensor)[offset] = convert<T>(value); });
}

Index integer_at(const ConstTensorView& tensor, Index offset) {
  require(!is_float(tensor.type()), "integers are needed, not {}", tensor.type());
  return element_as<Index>(tensor, offset);
}

void copy_run(const ConstTensorView& source, Index from, const TensorView& destination, Index to,
              Index count) {
  if (count == 0) return;
  const Index size = element_size(source.type());
  std::memcpy(data_of<std::byte>(destination) + (to * size),
              data_of<std::byte>(source) + (from * size), count * size);
}

double dot_product(const Run& a, const Run& b, Index count) {
  double sum = 0;
  if (a.tensor.type() != b.tensor.type()) {
    for (Index i = 0; i < count; ++i) {
      sum += real_at(a.tensor, a.offset + (i * a.stride)) *
             real_at(b.tensor, b.offset + (i * b.stride));
    }
    return sum;
  }
  return visit_type(a.tensor.type(), [&]<class T>() {
    for (Index i = 0; i < count; ++i) {
      sum += convert<double>(data_of<T>(a.tensor)[a.offset + (i * a.stride)]) *
             convert<double>(data_of<T>(b.tensor)[b.offset + (i * b.stride)]);
    }
    return sum;
  });
}

}  // namespace muntin::ops
