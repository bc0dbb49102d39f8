#pragma once

#include <algorithm>

#include "core/loop_nest.hpp"
#include "microkernels/table.hpp"
#include "muntin/tensor.hpp"

namespace muntin::cpu {

/// A loop nest as calls of a micro-kernel that takes rows and columns. Along the columns each
/// tensor has stride 1 or, if there are two sources, 0 where it is broadcast.
template <std::size_t N>
class RowLoops {
 public:
  using Loop = typename LoopNest<N>::Loop;
  using Tensors = std::array<const ConstTensorView*, N>;

  /// The last of `strides` are the destination's.
  RowLoops(const Window& window, const std::array<Strides, N>& strides)
      : nest_(window, strides), row_level_(is_contiguous(nest_[0]) ? 1 : 0) {}

  /// For a window whose positions are whole rows, which have whatever columns the caller knows.
  static RowLoops of_whole_rows(const Window& window, const Tensors& tensors) {
    RowLoops loops(window, strides_of(tensors));
    loops.row_level_ = 0;
    return loops;
  }

  static std::array<Strides, N> strides_of(const Tensors& tensors) {
    std::array<Strides, N> strides;
    for (std::size_t i = 0; i < N; ++i) strides[i] = tensors[i]->info().strides();
    return strides;
  }

  micro::Extent extent() const {
    return {nest_[row_level_].count, row_level_ == 1 ? nest_[0].count : 1};
  }
  Index row_stride(std::size_t tensor) const { return nest_[row_level_].strides[tensor]; }
  bool is_broadcast(std::size_t tensor) const {
    return row_level_ == 1 && nest_[0].strides[tensor] == 0;
  }

  /// Calls `body(offsets)` for each block of rows.
  template <class Body>
  void for_each(const Body& body) const {
    nest_.for_each(row_level_ + 1, body);
  }

  /// The same with each tensor's rows. The caller knows which of them it may write.
  template <class Body>
  void for_each(const Tensors& tensors, const Body& body) const {
    for_each([&](const auto& at) {
      std::array<micro::Rows<void>, N> rows;
      for (std::size_t i = 0; i < N; ++i) {
        const micro::Rows<void> all{const_cast<void*>(tensors[i]->data()), row_stride(i)};
        rows[i] = all.from(0, at[i], element_size(tensors[i]->type()));
      }
      body(rows);
    });
  }

 private:
  /// It is not when the window is one element wide, so that the innermost loop is along Y.
  static bool is_contiguous(const Loop& loop) {
    const auto is_usable = [](Index stride) { return stride == 1 || (stride == 0 && N > 2); };
    return loop.strides.back() == 1 && std::ranges::all_of(loop.strides, is_usable);
  }

  LoopNest<N> nest_;
  int row_level_;
};

}  // namespace muntin::cpu
