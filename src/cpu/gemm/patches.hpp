#pragma once

#include <vector>

#include "cpu/gemm/driver.hpp"
#include "cpu/kernels/banded.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// A convolution's input as the left operand of a GEMM, with no copy: a row is the patch under
/// one output pixel, and a segment is the channels under one tap.
template <class Word>
class Patches {
 public:
  /// The image's pixels are `pitch` words apart, and those around it are like `padding`.
  Patches(const ops::Geometry& geometry, const std::vector<Word>& padding, Index pitch);

  Index segments() const;
  Index depth() const { return channels_ * taps_per_segment_; }
  /// What `locate` needs.
  Index scratch_words() const;

  /// As `GemmJob::locate`.
  void locate(const Word* images, const Ring& ring, Word* scratch, const DepthBlock& block,
              micro::Rows<const Word*> table) const;

 private:
  /// A stretch of a segment that overhangs the image, copied with its padding.
  const Word* padded_copy(const Word* line, Index column, Range stretch, Word*& scratch) const;

  ops::Geometry geometry_;
  Index channels_;
  Index pitch_;
  /// With few channels, as in a picture, a whole row of the kernel is one segment.
  Index taps_per_segment_;
  std::vector<Word> padding_;
};

}  // namespace muntin::cpu
