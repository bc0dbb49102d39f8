#include "cpu/gemm/patches.hpp"

#include <cstring>

namespace muntin::cpu {
namespace {

bool joins_taps(const ops::SlidingAxis& axis, Index channels, Index pitch) {
  return channels < 16 && channels * axis.kernel <= 64 && pitch == channels && axis.dilation == 1;
}

}  // namespace

template <class Word>
Patches<Word>::Patches(const ops::Geometry& geometry, const std::vector<Word>& padding, Index pitch)
    : vertical_(geometry.y()),
      horizontal_(geometry.x()),
      channels_(std::ssize(padding)),
      pitch_(pitch),
      taps_per_segment_(joins_taps(horizontal_, channels_, pitch) ? horizontal_.kernel : 1) {
  for (Index tap = 0; tap < taps_per_segment_; ++tap) {
    padding_.insert(padding_.end(), padding.begin(), padding.end());
  }
}

template <class Word>
Index Patches<Word>::segments() const {
  return vertical_.kernel * horizontal_.kernel / taps_per_segment_;
}

template <class Word>
Index Patches<Word>::scratch_words() const {
  if (taps_per_segment_ == 1) return 0;
  return most_block_rows * std::min(segments(), most_block_segments) * depth();
}

template <class Word>
const Word* Patches<Word>::padded_copy(const Word* line, Index column, Word*& scratch) const {
  const Index first = std::max<Index>(column, 0);
  const Index end = std::min(column + taps_per_segment_, horizontal_.input);
  if (first >= end) return padding_.data();
  std::ranges::copy(padding_, scratch);
  std::memcpy(scratch + ((first - column) * pitch_), line + (first * pitch_),
              (end - first) * pitch_ * sizeof(Word));
  return std::exchange(scratch, scratch + depth());
}

template <class Word>
void Patches<Word>::locate(const Word* images, const Ring& ring, Word* scratch,
                           const DepthBlock& block, micro::Rows<const Word*> table) const {
  const Range rows = block.rows;
  const Range segments = block.segments;
  const Index per_kernel_row = horizontal_.kernel / taps_per_segment_;
  const Index last_whole = horizontal_.input - taps_per_segment_;
  const Index stride = horizontal_.stride;
  const Index pitch = pitch_;
  const Word* padding = padding_.data() + block.stretch.first;
  // A run is those of the rows that lie in one row of the output image.
  for (Index done = 0, run = 0; done < rows.count; done += run) {
    const Index x = (rows.first + done) % horizontal_.output;
    const Index output_row = (rows.first + done) / horizontal_.output;
    const Index first_row = output_row / vertical_.output * vertical_.input;
    run = std::min(rows.count - done, horizontal_.output - x);
    for (Index s = 0; s < segments.count; ++s) {
      const Index segment = segments.first + s;
      const Index y = vertical_.source(output_row % vertical_.output, segment / per_kernel_row);
      const Word** pointers = table[s] + done;
      if (!vertical_.is_inside(y)) {
        std::fill_n(pointers, run, padding);
        continue;
      }
      // Joined taps are too short to be cut into stretches.
      const Word* line =
          images + block.stretch.first + (ring.place_of(first_row + y) * horizontal_.input * pitch);
      const Index start = horizontal_.source(x, segment % per_kernel_row);
      const auto overhang = [&](Index i) {
        return taps_per_segment_ == 1 ? padding : padded_copy(line, start + (i * stride), scratch);
      };
      Index first = 0;
      Index end = run;
      for (; first < end && start + (first * stride) < 0; ++first)
        pointers[first] = overhang(first);
      for (; first < end && start + ((end - 1) * stride) > last_whole; --end) {
        pointers[end - 1] = overhang(end - 1);
      }
#pragma GCC unroll 4
      for (Index i = first; i < end; ++i) pointers[i] = line + ((start + (i * stride)) * pitch);
    }
  }
}

template class Patches<float>;
template class Patches<std::int32_t>;

}  // namespace muntin::cpu
