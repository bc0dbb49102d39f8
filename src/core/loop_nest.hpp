#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "muntin/window.hpp"

namespace muntin {

/// The loops that walk N strided tensors in step, innermost first. Loops of one iteration are
/// dropped and neighbours that are evenly spaced in every tensor are merged, so that the innermost
/// loop is as long as it can be.
template <std::size_t N>
class LoopNest {
 public:
  /// One number per tensor, in elements.
  using Offsets = std::array<Index, N>;

  struct Loop {
    Index count = 1;
    Offsets strides{};
  };

  /// Walks `window`, whose steps are 1. Each of `strides` has the rank of the window's shape.
  LoopNest(const Window& window, const std::array<Strides, N>& strides) {
    const int rank = strides[0].rank();
    for (int axis = 0; axis < rank; ++axis) {
      Loop loop{.count = window[axis].end - window[axis].start};
      for (std::size_t tensor = 0; tensor < N; ++tensor) {
        loop.strides[tensor] = strides[tensor][rank - 1 - axis];
        origin_[tensor] += window[axis].start * loop.strides[tensor];
      }
      append(loop);
    }
  }

  /// Beyond the outermost loop, a loop of one iteration.
  const Loop& operator[](int level) const { return loops_[level]; }
  int depth() const { return depth_; }
  void swap(int level, int other) { std::swap(loops_[level], loops_[other]); }

  /// Calls `body(offsets)` for each iteration of the loops from `level` outwards.
  template <class Body>
  void for_each(int level, const Body& body) const {
    if (empty_) return;
    if (level >= depth_) return body(origin_);
    Offsets offsets = origin_;
    std::array<Index, max_rank> done{};
    for (int carry = level;;) {
      body(std::as_const(offsets));
      for (carry = level; carry < depth_ && ++done[carry] == loops_[carry].count; ++carry) {
        done[carry] = 0;
        step(offsets, loops_[carry], 1 - loops_[carry].count);
      }
      if (carry >= depth_) return;
      step(offsets, loops_[carry], 1);
    }
  }

  /// Calls `body(offsets)` for every element.
  template <class Body>
  void for_each_element(const Body& body) const {
    const Loop inner = loops_[0];
    for_each(1, [&](Offsets offsets) {
      for (Index i = 0; i < inner.count; ++i, step(offsets, inner, 1)) body(std::as_const(offsets));
    });
  }

 private:
  static void step(Offsets& offsets, const Loop& loop, Index times) {
    for (std::size_t tensor = 0; tensor < N; ++tensor) {
      offsets[tensor] += loop.strides[tensor] * times;
    }
  }

  void append(const Loop& loop) {
    empty_ = empty_ || loop.count == 0;
    if (loop.count == 1) return;
    if (depth_ > 0) {
      Loop& inner = loops_[depth_ - 1];
      Offsets reach{};
      step(reach, inner, inner.count);
      if (reach == loop.strides) {
        inner.count *= loop.count;
        return;
      }
    }
    loops_[depth_++] = loop;
  }

  std::array<Loop, max_rank> loops_{};
  Offsets origin_{};
  int depth_ = 0;
  bool empty_ = false;
};

}  // namespace muntin
