#include "cpu/kernels/index_kernels.hpp"

#include <cstring>

#include "core/scalar_arithmetic.hpp"
#include "cpu/kernels/range.hpp"
#include "ops/gather.hpp"

namespace muntin::cpu {
namespace {

/// A part of the list.
struct ListPart {
  Range outer;
  Range rows;
  Range columns;
};

Index position_on_axis(Index index, Index size) {
  return index >= 0 && index < size ? index : ops::resolve_index(index, size);
}

/// Calls `visit(offset in the data, offset in the list)` for each run of elements that share an
/// index. All that the loops need is in locals, which a store of bytes cannot be feared to change.
template <class Position, class Visitor>
void for_each_run(const Indexing& indexing, const Position* indices, ListPart part, Visitor visit) {
  const Shape& shape = indexing.indices.shape();
  const Shape sizes = subshape(indexing.data.shape(), 1, indexing.data.rank() - 1);
  const Index size = sizes.elements();
  const Index count = shape[1];
  const Index inner = indexing.list.shape()[2];
  for (Index outer = part.outer.first; outer < part.outer.end(); ++outer) {
    const Position* own = indices + (shape[0] > 1 ? outer * count * shape[2] * shape[3] : 0);
    const Index data = outer * size * inner;
    const Index list = outer * count * inner;
    const auto for_each_row = [&](const auto& place) {
      for (Index row = part.rows.first; row < part.rows.end(); ++row) place(row);
    };
    if (shape[2] > 1) {
      for_each_row([&](Index row) {
        for (Index i = part.columns.first; i < part.columns.end(); ++i) {
          const Index at = (row * inner) + i;
          visit(data + (position_on_axis(own[at], size) * inner) + i, list + at);
        }
      });
    } else if (sizes.rank() == 1) {
      for_each_row([&](Index row) {
        visit(data + (position_on_axis(own[row], size) * inner) + part.columns.first,
              list + (row * inner) + part.columns.first);
      });
    } else {
      for_each_row([&](Index row) {
        const Position* tuple = own + (row * sizes.rank());
        Index run = 0;
        for (const Index axis : sizes) run = (run * axis) + position_on_axis(*tuple++, axis);
        visit(data + (run * inner) + part.columns.first, list + (row * inner) + part.columns.first);
      });
    }
  }
}

template <class Visitor>
void for_each_run(const Indexing& indexing, const TensorPack& tensors, const ListPart& part,
                  const Visitor& visit) {
  if (indexing.indices.type() == DataType::S64) {
    return for_each_run(indexing, source<std::int64_t>(tensors, Slot::Src1), part, visit);
  }
  for_each_run(indexing, source<std::int32_t>(tensors, Slot::Src1), part, visit);
}

Index run_length(const Indexing& indexing, const ListPart& part) {
  return indexing.indices.shape()[2] > 1 ? 1 : part.columns.count;
}

/// With a run's bytes as a constant if they are few, so that a copy is no call.
template <bool Gathers>
void copy_runs(const Indexing& indexing, const TensorPack& tensors, const ListPart& part) {
  const auto* src = source<std::byte>(tensors);
  auto* dst = destination<std::byte>(tensors);
  const Index size = element_size(indexing.list.type());
  const auto copy = [&](auto bytes) {
    for_each_run(indexing, tensors, part, [=](Index in_data, Index in_list) {
      std::memcpy(dst + ((Gathers ? in_list : in_data) * size),
                  src + ((Gathers ? in_data : in_list) * size), bytes);
    });
  };
  switch (const Index bytes = run_length(indexing, part) * size) {
    case 1: return copy(std::integral_constant<Index, 1>());
    case 2: return copy(std::integral_constant<Index, 2>());
    case 4: return copy(std::integral_constant<Index, 4>());
    case 8: return copy(std::integral_constant<Index, 8>());
    default: return copy(bytes);
  }
}

}  // namespace

GatherKernel::GatherKernel(Isa /*isa*/, const Indexing& indexing) : indexing_(indexing) {
  const Shape& shape = indexing.list.shape();
  const double per_element = indexing.indices.shape()[2] > 1 ? 3 : 0.25;
  set_up({.name = "GatherKernel",
          .window = Window({shape[0], shape[1]}),
          .cycles = 3 + (per_element * static_cast<double>(shape[2])),
          .tensors = {{Slot::Src0, indexing.data},
                      {Slot::Src1, indexing.indices},
                      {Slot::Dst0, indexing.list}},
          .effort = {.bytes = 2 * indexing.list.bytes()}});
}

void GatherKernel::execute(const TensorPack& tensors, const Window& window,
                           const ThreadInfo& /*info*/) const {
  copy_runs<true>(indexing_, tensors,
                  {window[Window::Y], window[Window::X], {0, indexing_.list.shape()[2]}});
}

ScatterKernel::ScatterKernel(Isa /*isa*/, const Indexing& indexing,
                             std::optional<ArithmeticOperation> reduction)
    : indexing_(indexing), reduction_(reduction) {
  // Two rows may name the same place, so threads divide only the other axes.
  constexpr Index columns = 64;
  const Shape& shape = indexing.list.shape();
  set_up({.name = "ScatterKernel",
          .window = Window({shape[0], 1}).set(Window::X, {0, shape[2], columns}),
          .cycles = static_cast<double>(shape[1] * (3 + std::min(shape[2], columns))),
          .tensors = {{Slot::Src0, indexing.list},
                      {Slot::Src1, indexing.indices},
                      {Slot::Dst0, indexing.data}}});
}

void ScatterKernel::execute(const TensorPack& tensors, const Window& window,
                            const ThreadInfo& /*info*/) const {
  const ListPart part{window[Window::Y], {0, indexing_.list.shape()[1]}, window[Window::X]};
  if (!reduction_) return copy_runs<false>(indexing_, tensors, part);
  const Index length = run_length(indexing_, part);
  const auto combine = [&]<class T>(T* data, auto how) {
    const T* list = source<T>(tensors);
    for_each_run(indexing_, tensors, part, [=](Index in_data, Index in_list) {
      for (Index i = 0; i < length; ++i) {
        data[in_data + i] = apply(how, data[in_data + i], list[in_list + i]);
      }
    });
  };
  using enum ArithmeticOperation;
  constexpr std::integral_constant<ArithmeticOperation, Add> add;
  switch (indexing_.list.type()) {
    case DataType::S32: return combine(destination<std::int32_t>(tensors), add);
    case DataType::S64: return combine(destination<std::int64_t>(tensors), add);
    default: break;
  }
  switch (float* data = destination(tensors); *reduction_) {
    case Add: return combine(data, add);
    case Max: return combine(data, std::integral_constant<ArithmeticOperation, Max>());
    default: return combine(data, *reduction_);
  }
}

}  // namespace muntin::cpu
