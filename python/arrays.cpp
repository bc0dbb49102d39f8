#include <algorithm>
#include <array>

#include "binding.hpp"

namespace muntin::python {
namespace {

struct ElementType {
  DataType type;
  nb::dlpack::dtype dtype;
  const char* numpy_name;
};

template <class T>
constexpr ElementType element_type(const char* numpy_name) {
  return {data_type_of<T>, nb::dtype<T>(), numpy_name};
}

constexpr std::array element_types = {
    element_type<float>("float32"),
    element_type<double>("float64"),
    ElementType{DataType::F16, {nb::dtype<float>().code, 16, 1}, "float16"},
    element_type<std::int8_t>("int8"),
    element_type<std::int16_t>("int16"),
    element_type<std::int32_t>("int32"),
    element_type<std::int64_t>("int64"),
    element_type<std::uint8_t>("uint8"),
    element_type<std::uint16_t>("uint16"),
    element_type<std::uint32_t>("uint32"),
    element_type<std::uint64_t>("uint64"),
    element_type<bool>("bool"),
    // NumPy shares no buffer of it, so it passes as its bits. A uint16 array finds the row above.
    ElementType{DataType::BF16, nb::dtype<std::uint16_t>(), "bfloat16"},
};

template <class Key>
const ElementType& find_element_type(Key ElementType::* field, Key key) {
  const auto* found = std::ranges::find(element_types, key, field);
  if (found == element_types.end()) {
    throw Error(ErrorCode::Unsupported, "NumPy and Muntin do not share this element type");
  }
  return *found;
}

const ElementType& element_type_of(DataType type) {
  return find_element_type(&ElementType::type, storage_type(type));
}

}  // namespace

const char* numpy_name(DataType type) { return element_type_of(type).numpy_name; }

ConstTensorView view_of(const InputArray& array) {
  const TensorInfo info(Shape(std::span(array.shape_ptr(), array.ndim())),
                        find_element_type(&ElementType::dtype, array.dtype()).type);
  return {array.data(), info.with_strides(Strides(std::span(array.stride_ptr(), array.ndim())))};
}

OutputArray share_with_numpy(const Tensor& tensor) {
  std::array<std::size_t, max_rank> sizes{};
  std::ranges::copy(tensor.shape(), sizes.begin());
  const nb::capsule owner(new Tensor(tensor),
                          [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
  const std::size_t rank = tensor.shape().rank();
  return {tensor.data(), rank, sizes.data(), owner, nullptr, element_type_of(tensor.type()).dtype};
}

}  // namespace muntin::python
