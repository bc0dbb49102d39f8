#pragma once

#include <array>
#include <iterator>
#include <string>

#include "muntin/export.hpp"
#include "muntin/shape.hpp"
#include "muntin/tensor.hpp"

namespace muntin {

/// A position in a window, innermost axis first: `at[Window::X]`.
using Coordinates = std::array<Index, max_rank>;

/// A box of work: a start, an end and a step for each axis. Unlike a shape's, a window's axes
/// count from the innermost one.
class MUNTIN_API Window {
 public:
  static constexpr int X = 0;
  static constexpr int Y = 1;
  static constexpr int Z = 2;

  /// The positions start, start + step, ... that lie before end.
  struct Dimension {
    Index start = 0;
    Index end = 1;
    Index step = 1;

    Index iterations() const { return step == 1 ? end - start : (end - start + step - 1) / step; }
    bool operator==(const Dimension&) const = default;
  };

  class Iterator;
  class Slices;

  /// One position, at the origin.
  Window() = default;
  /// Every element of a tensor of this shape.
  explicit Window(const Shape& shape);

  const Dimension& operator[](int axis) const { return dimensions_[axis]; }
  /// Throws unless start <= end and step > 0.
  Window& set(int axis, const Dimension& dimension) &;
  Window set(int axis, const Dimension& dimension) && { return set(axis, dimension); }

  /// The number of positions.
  Index iterations() const;
  /// Whether `part` lies inside this window, with the same steps, and starts and ends on them.
  bool contains(const Window& part) const;

  /// Part number `part` of `parts` along `axis`. Their numbers of steps differ by one at most.
  [[nodiscard]] Window split(int axis, Index part, Index parts) const;

  /// Merges the axes after `first` into it, for as long as this window covers all of `whole`
  /// along the axis before. Positions along `first` then count through the merged axes, which
  /// suits tensors that are dense along them.
  [[nodiscard]] Window collapse(const Window& whole, int first) const;

  /// The windows that cover this one's first `rank` axes whole, and one step of each other axis:
  /// `for (const Window& plane : window.slices(2))`.
  Slices slices(int rank) const;

  /// Every position, X fastest: `for (const Coordinates& at : window)`.
  Iterator begin() const;
  static std::default_sentinel_t end() { return {}; }

  bool operator==(const Window&) const = default;

 private:
  std::array<Dimension, max_rank> dimensions_;
};

/// Walks the positions of a window, which must outlive it.
class MUNTIN_API Window::Iterator {
 public:
  using value_type = Coordinates;
  using difference_type = Index;

  /// Axes before `first_axis` stay at their start.
  explicit Iterator(const Window& window, int first_axis = 0);

  const Coordinates& operator*() const { return at_; }
  Iterator& operator++();
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const { return done_; }

 private:
  const Window* window_;
  Coordinates at_{};
  int first_axis_;
  bool done_;
};

/// The range that `Window::slices` returns.
class MUNTIN_API Window::Slices {
 public:
  /// Its position.
  struct Cursor {
    Window operator*() const { return slices->slice_at(*corner); }
    Cursor& operator++() {
      ++corner;
      return *this;
    }
    bool operator==(std::default_sentinel_t end) const { return corner == end; }

    const Slices* slices;
    Iterator corner;
  };

  Slices(const Window& window, int rank);
  Cursor begin() const { return {this, Iterator(window_, rank_)}; }
  static std::default_sentinel_t end() { return {}; }

 private:
  Window slice_at(const Coordinates& corner) const;

  Window window_;
  int rank_;
};

/// How many elements the one at `at` lies after the first. An axis of size 1 is broadcast.
MUNTIN_API Index offset_of(const TensorInfo& info, const Coordinates& at);

/// "[0:64, 0:8:2]", X first, without the trailing axes that have one position at 0.
MUNTIN_API std::string to_string(const Window& window);

}  // namespace muntin
