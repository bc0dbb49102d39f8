#pragma once

#include <algorithm>

#include "core/memory.hpp"
#include "core/tensor_views.hpp"

namespace muntin::runtime {

/// One layer's keys or values, [..., tokens, size], with room for more tokens. That doubles when it
/// is full. Room that is not written yet takes no memory from the system.
class GrowingPast {
 public:
  /// It holds at least one token, and at least `length`.
  ConstTensorView first(Index length) const { return rows(0, length); }

  /// Replaces whatever it has from `start` on. It makes no room beyond `most` tokens.
  void write(Index start, const ConstTensorView& added, Index most) {
    constexpr Index least_room = 256;
    const Index end = start + added.shape()[-2];
    Shape shape = added.shape();
    shape[-2] = stored_.info().empty() ? 0 : stored_.shape()[-2];
    if (end > shape[-2] || shape != stored_.shape()) {
      require(start == 0 || shape == stored_.shape(), "the new rows {} do not suit the past {}",
              added.shape(), stored_.shape());
      shape[-2] = std::min(std::max({2 * shape[-2], end, least_room}), most);
      GrowingPast larger;
      const TensorInfo info = with_shape(added.info(), shape);
      larger.stored_ = {allocate_pages(info.bytes()), info};
      if (start > 0) copy_elements(first(start), larger.rows(0, start));
      *this = larger;
    }
    copy_elements(added, rows(start, end - start));
  }

 private:
  TensorView rows(Index start, Index count) const {
    return view_of(stored_, slab(stored_.info(), stored_.info().rank() - 2, start, count));
  }

  Tensor stored_;
};

}  // namespace muntin::runtime
