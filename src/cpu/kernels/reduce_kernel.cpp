#include "cpu/kernels/reduce_kernel.hpp"

#include "cpu/kernels/range.hpp"
#include "microkernels/transpose/copy.hpp"

namespace muntin::cpu {
namespace {

constexpr Index longest_short_row = 24;
constexpr Index rows_transposed_together = 128;

bool has_row_extremes(micro::Extreme extreme, DataType type) {
  return !extreme.is_last && type != DataType::S32 && type != DataType::S64;
}

}  // namespace

ReduceKernel::ReduceKernel(Isa isa, const TensorInfo& src, bool has_row_kernel)
    : size_(src.shape()[1]),
      inner_(src.shape()[2]),
      walk_(inner_ > 1                                    ? Walk::Columns
            : has_row_kernel && size_ > longest_short_row ? Walk::Rows
                                                          : Walk::TransposedRows),
      transpose_(
          micro::select(micro::transpose_table(), isa, micro::word_type(src.type())).function) {}

ReduceKernel::ReduceKernel(Isa isa, Reduction reduction, const TensorInfo& src,
                           const TensorInfo& dst)
    : ReduceKernel(isa, src, true) {
  using namespace micro;
  const bool is_real = src.type() == DataType::F32;
  const Table<Reduce> rows = is_real ? reduce_rows_table() : integer_rows_table();
  const Table<Reduce> columns = is_real ? reduce_columns_table() : integer_columns_table();
  const Row<Reduce>& row = select(walk_ == Walk::Rows ? rows : columns, isa, src.type());
  reduce_ = row.function;
  reduction_ = reduction;
  finish_setup(row.name, src, dst);
}

ReduceKernel::ReduceKernel(Isa isa, micro::Extreme extreme, const TensorInfo& src,
                           const TensorInfo& dst)
    : ReduceKernel(isa, src, has_row_extremes(extreme, src.type())) {
  extreme_ = extreme;
  const auto take = [&](const auto& table, auto& function) {
    const auto& row = micro::select(table, isa, src.type());
    function = row.function;
    finish_setup(row.name, src, dst);
  };
  walk_ == Walk::Rows ? take(micro::find_extremes_table(), row_extremes_)
                      : take(micro::column_extremes_table(), column_extremes_);
}

void ReduceKernel::finish_setup(std::string_view name, const TensorInfo& src,
                                const TensorInfo& dst) {
  constexpr Index cache_line = memory_alignment / sizeof(float);
  const bool transposes = walk_ == Walk::TransposedRows;
  const Index rows = transposes ? std::min(src.shape()[0], rows_transposed_together) : 0;
  const auto elements = static_cast<double>(size_ * std::min(inner_, cache_line));
  set_up({.name = text("ReduceKernel/{}", name),
          .window = Window(dst.shape()).set(Window::X, {0, inner_, cache_line}),
          .cycles = transposes ? elements : 10 + (elements / 8),
          .scratch_bytes = rows * size_ * element_size(src.type()),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void ReduceKernel::reduce(micro::Rows<const void> src, micro::Extent extent, void* dst) const {
  if (reduce_ != nullptr) return reduce_(reduction_, src, extent, dst);
  auto* positions = static_cast<Index*>(dst);
  if (column_extremes_ != nullptr) return column_extremes_(src, extent, extreme_, positions);
  row_extremes_(src, extent, extreme_.is_largest ? 1 : -1, positions);
}

void ReduceKernel::execute(const TensorPack& tensors, const Window& window,
                           const ThreadInfo& info) const {
  const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
  const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
  const Range columns = window[Window::X];
  const Range outers = window[Window::Y];
  const auto from = [&](Index outer) {
    return data_of<std::byte>(src) +
           (((outer * size_ * inner_) + columns.first) * element_size(src.type()));
  };
  const auto to = [&](Index outer) {
    return data_of<std::byte>(dst) +
           (((outer * inner_) + columns.first) * element_size(dst.type()));
  };
  switch (walk_) {
    case Walk::Rows:
      return reduce({from(outers.first), size_}, {outers.count, size_}, to(outers.first));
    case Walk::Columns:
      for (Index outer = outers.first; outer < outers.end(); ++outer) {
        reduce({from(outer), inner_}, {size_, columns.count}, to(outer));
      }
      return;
    case Walk::TransposedRows:
      return for_each_piece(outers, rows_transposed_together, [&](Range rows) {
        const micro::Rows<void> lines{scratch<std::byte>(tensors, info), rows.count};
        transpose_({from(rows.first), size_}, lines, {rows.count, size_});
        reduce(lines, {size_, rows.count}, to(rows.first));
      });
  }
}

}  // namespace muntin::cpu
