#include "core/tensor_views.hpp"

#include <cstdint>
#include <cstring>

#include "core/memory_budget.hpp"
#include "core/shape_math.hpp"
#include "core/visit_type.hpp"

namespace muntin {

Region slab(const TensorInfo& info, int axis, Index start, Index count) {
  Shape shape = info.shape();
  shape[axis] = count;
  return {start * info.strides()[axis], with_shape(info, shape).with_strides(info.strides())};
}

ConstTensorView view_of(const ConstTensorView& tensor, const Region& region) {
  return {data_of<std::byte>(tensor) + byte_offset(region.offset, region.info), region.info};
}

TensorView view_of(const TensorView& tensor, const Region& region) {
  return {data_of<std::byte>(tensor) + byte_offset(region.offset, region.info), region.info};
}

void copy_elements(const ConstTensorView& source, const TensorView& destination) {
  copy_elements(source, destination,
                {Window(source.shape()), {source.info().strides(), destination.info().strides()}});
}

void copy_elements(const ConstTensorView& source, const TensorView& destination,
                   const LoopNest<2>& loops) {
  const auto* from = data_of<std::byte>(source);
  auto* to = data_of<std::byte>(destination);
  visit_width(element_size(source.type()), [&]<class Word>() {
    constexpr Index size = sizeof(Word);
    const auto copy = [&](const auto& at, Index count) {
      std::memcpy(to + (at[1] * size), from + (at[0] * size), count * size);
    };
    if (loops[0].strides == LoopNest<2>::Offsets{1, 1}) {
      loops.for_each(1, [&](const auto& at) { copy(at, loops[0].count); });
    } else {
      loops.for_each_element([&](const auto& at) { copy(at, 1); });
    }
  });
}

bool is_aligned(const ConstTensorView& tensor) {
  return reinterpret_cast<std::uintptr_t>(tensor.data()) % element_size(tensor.type()) == 0;
}

Tensor zeros(const TensorInfo& info) {
  MemoryBudget::check_size(info);
  Tensor tensor(info);
  std::fill_n(data_of<std::byte>(tensor), info.bytes(), std::byte());
  return tensor;
}

}  // namespace muntin
