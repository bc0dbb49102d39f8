#pragma once

#include <vector>

#include "cpu/kernels/range.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// One axis of a convolution, in a form that also holds for a transposed one. That is as many
/// convolutions of stride 1 as its stride, the *phases*, whose outputs take turns:
///
///     result[position·period() + phase] = Σ weights[tap.index]·image[position·stride + tap.offset]
///
/// over the phase's taps. Any other convolution, or a pool, has one phase.
struct Polyphase {
  struct Tap {
    Index index;
    Index offset;
  };

  Polyphase(const ops::SlidingAxis& axis, bool is_transposed);

  Index period() const { return std::ssize(phases); }
  /// Those of the first phase, which has the most.
  Index positions() const { return ceil_div(output, period()); }
  /// Those of these positions that a phase has.
  Range positions_of(Index phase, Range range) const {
    return {range.first, std::min(range.end(), ceil_div(output - phase, period())) - range.first};
  }

  /// The sizes of the image that is read, and of the one that is written.
  Index input;
  Index output;
  Index kernel;
  Index stride;
  std::vector<std::vector<Tap>> phases;
  /// From the least offset of any tap to the greatest.
  Range offsets;
};

}  // namespace muntin::cpu
