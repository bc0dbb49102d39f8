#pragma once

#include <array>

#include "core/loop_nest.hpp"
#include "microkernels/table.hpp"

namespace muntin::cpu {

/// For a window with one position per row of N tensors: calls `body(rows, count)` for each run of
/// rows that is evenly spaced in all of them. The caller knows which of them it may write.
template <std::size_t N, class Body>
void for_each_row_run(const Window& window, const std::array<const ConstTensorView*, N>& tensors,
                      const Body& body) {
  std::array<Strides, N> strides;
  for (std::size_t i = 0; i < N; ++i) strides[i] = tensors[i]->info().strides();
  const LoopNest<N> loops(window, strides);
  loops.for_each(1, [&](const auto& at) {
    std::array<micro::Rows<void>, N> rows;
    for (std::size_t i = 0; i < N; ++i) {
      const micro::Rows<void> all{const_cast<void*>(tensors[i]->data()), loops[0].strides[i]};
      rows[i] = all.from(0, at[i], element_size(tensors[i]->type()));
    }
    body(rows, loops[0].count);
  });
}

}  // namespace muntin::cpu
