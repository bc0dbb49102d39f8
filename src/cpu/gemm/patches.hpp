#pragma once

#include <vector>

#include "cpu/gemm/driver.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// A convolution's input as the left operand of a product, with no copy: a row is the patch under
/// one output pixel, and a segment is the channels under one tap.
class Patches {
 public:
  /// The image has `channels` per pixel, and pixels `pitch` elements apart.
  Patches(const ops::Geometry& geometry, Index channels, Index pitch);

  Index segments() const;
  Index depth() const { return channels_ * taps_per_segment_; }
  /// What `locate` needs.
  Index scratch_words() const;

  /// As `GemmJob::locate`.
  void locate(const float* images, float* scratch, const DepthBlock& block,
              micro::Rows<const float*> table) const;

 private:
  /// A segment that overhangs the image, copied with its zeros.
  const float* padded_copy(const float* line, Index column, float*& scratch) const;

  ops::SlidingAxis vertical_;
  ops::SlidingAxis horizontal_;
  Index channels_;
  Index pitch_;
  /// With few channels, as in a picture, a whole row of the kernel is one segment.
  Index taps_per_segment_;
  std::vector<float> zeros_;
};

}  // namespace muntin::cpu
