#pragma once

#include <algorithm>

#include "core/math.hpp"
#include "muntin/window.hpp"

namespace muntin::cpu {

/// The indices from `first` on, `count` of them.
struct Range {
  Range() = default;
  Range(Index first, Index count) : first(first), count(count) {}
  Range(const Window::Dimension& dimension)
      : Range(dimension.start, dimension.end - dimension.start) {}

  Index end() const { return first + count; }

  Index first = 0;
  Index count = 0;
};

/// The size of the fewest equal pieces, none above `most`, that cover `total`; a multiple of
/// `unit`.
inline Index even_piece(Index total, Index most, Index unit = 1) {
  const Index units = ceil_div(total, unit);
  if (units * unit <= most) return units * unit;
  return unit * ceil_div(units, ceil_div(units, std::max<Index>(most / unit, 1)));
}

/// Calls `visit(piece)` for consecutive pieces of `range`. An empty range is one empty piece.
template <class Visitor>
void for_each_piece(Range range, Index size, const Visitor& visit) {
  Index first = range.first;
  do {
    visit(Range{first, std::min(size, range.end() - first)});
  } while ((first += size) < range.end());
}

}  // namespace muntin::cpu
