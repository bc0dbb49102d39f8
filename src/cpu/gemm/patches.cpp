#include "cpu/gemm/patches.hpp"

namespace muntin::cpu {
namespace {

bool joins_taps(const ops::SlidingAxis& axis, Index channels, Index pitch) {
  return channels < 16 && channels * axis.kernel <= 64 && pitch == channels && axis.dilation == 1;
}

}  // namespace

Patches::Patches(const ops::Geometry& geometry, Index channels, Index pitch)
    : vertical_(geometry.y()),
      horizontal_(geometry.x()),
      channels_(channels),
      pitch_(pitch),
      taps_per_segment_(joins_taps(horizontal_, channels, pitch) ? horizontal_.kernel : 1),
      zeros_(depth()) {}

Index Patches::segments() const {
  return vertical_.kernel * horizontal_.kernel / taps_per_segment_;
}

Index Patches::scratch_words() const {
  if (taps_per_segment_ == 1) return 0;
  return most_block_rows * std::min(segments(), most_block_segments) * depth();
}

const float* Patches::padded_copy(const float* line, Index column, float*& scratch) const {
  const Index first = std::max<Index>(column, 0);
  const Index end = std::min(column + taps_per_segment_, horizontal_.input);
  if (first >= end) return zeros_.data();
  std::fill_n(scratch, depth(), 0.0F);
  std::copy(line + (first * pitch_), line + (end * pitch_), scratch + ((first - column) * pitch_));
  return std::exchange(scratch, scratch + depth());
}

void Patches::locate(const float* images, float* scratch, const DepthBlock& block,
                     micro::Rows<const float*> table) const {
  const Range rows = block.rows;
  const Range segments = block.segments;
  const Index per_kernel_row = horizontal_.kernel / taps_per_segment_;
  const Index last_whole = horizontal_.input - taps_per_segment_;
  const Index stride = horizontal_.stride;
  const Index pitch = pitch_;
  // A run is those of the rows that lie in one row of the output image.
  for (Index done = 0, run = 0; done < rows.count; done += run) {
    const Index x = (rows.first + done) % horizontal_.output;
    const Index output_row = (rows.first + done) / horizontal_.output;
    const Index first_row = output_row / vertical_.output * vertical_.input;
    run = std::min(rows.count - done, horizontal_.output - x);
    for (Index s = 0; s < segments.count; ++s) {
      const Index segment = segments.first + s;
      const Index y = vertical_.source(output_row % vertical_.output, segment / per_kernel_row);
      const float** pointers = table[s] + done;
      if (!vertical_.is_inside(y)) {
        std::fill_n(pointers, run, zeros_.data());
        continue;
      }
      // Joined taps are too short to be cut into stretches.
      const float* line =
          images + block.stretch.first + ((first_row + y) * horizontal_.input * pitch);
      Index column = horizontal_.source(x, segment % per_kernel_row);
      for (Index i = 0; i < run; ++i, column += stride) {
        const bool is_whole = column >= 0 && column <= last_whole;
        pointers[i] = is_whole ? line + (column * pitch) : padded_copy(line, column, scratch);
      }
    }
  }
}

}  // namespace muntin::cpu
