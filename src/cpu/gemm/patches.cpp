#include "cpu/gemm/patches.hpp"
#include "cpu/kernels/image.hpp"

#include <algorithm>

namespace muntin::cpu {
namespace {

bool joins_taps(const ops::Geometry& geometry, Index channels, Index pitch) {
  // This bounds the scratch, which has room for a block in which every segment overhangs.
  constexpr Index most_words = 4096;
  const Index lines = std::min(geometry.z().kernel * geometry.y().kernel, most_block_segments);
  return channels < 16 && lines * channels * geometry.x().kernel <= most_words &&
         pitch == channels && geometry.x().dilation == 1;
}

}  // namespace

template <class Word>
Patches<Word>::Patches(const ops::Geometry& geometry, const std::vector<Word>& padding, Index pitch)
    : geometry_(geometry),
      channels_(std::ssize(padding)),
      pitch_(pitch),
      taps_per_segment_(joins_taps(geometry, channels_, pitch) ? geometry.x().kernel : 1) {
  for (Index tap = 0; tap < taps_per_segment_; ++tap) {
    padding_.insert(padding_.end(), padding.begin(), padding.end());
  }
}

template <class Word>
Index Patches<Word>::segments() const {
  return geometry_.z().kernel * geometry_.y().kernel * geometry_.x().kernel / taps_per_segment_;
}

template <class Word>
Index Patches<Word>::scratch_words() const {
  if (taps_per_segment_ == 1) return 0;
  return most_block_rows * std::min(segments(), most_block_segments) * depth();
}

template <class Word>
const Word* Patches<Word>::padded_copy(const Word* line, Index column, Range stretch,
                                       Word*& scratch) const {
  const Index start = (column * pitch_) + stretch.first;
  const Index first = std::max<Index>(start, 0);
  const Index end = std::min(start + stretch.count, geometry_.x().input * pitch_);
  if (first >= end) return &padding_[stretch.first];
  std::copy_n(&padding_[stretch.first], stretch.count, scratch);
  std::copy(line + first, line + end, scratch + (first - start));
  return std::exchange(scratch, scratch + stretch.count);
}

template <class Word>
void Patches<Word>::locate(const Word* images, const Ring& ring, Word* scratch,
                           const DepthBlock& block, micro::Rows<const Word*> table) const {
  const Range rows = block.rows;
  const Range segments = block.segments;
  const ops::SlidingAxis& vertical = geometry_.y();
  const ops::SlidingAxis& horizontal = geometry_.x();
  const Index per_kernel_row = horizontal.kernel / taps_per_segment_;
  const Index last_whole = horizontal.input - taps_per_segment_;
  const Index stride = horizontal.stride;
  const Index pitch = pitch_;
  const Word* padding = padding_.data() + block.stretch.first;
  const Shape kernel{geometry_.z().kernel, vertical.kernel, per_kernel_row};
  const Index first_line = segments.first / per_kernel_row;
  const Dims first_tap{first_line / vertical.kernel, first_line % vertical.kernel,
                       segments.first % per_kernel_row};
  // A run is those of the rows that lie in one row of the output image.
  for (Index done = 0, run = 0; done < rows.count; done += run) {
    const Index x = (rows.first + done) % horizontal.output;
    const Index output_row = (rows.first + done) / horizontal.output;
    const Index output_slice = output_row / vertical.output;
    const Index output_y = output_row % vertical.output;
    run = std::min(rows.count - done, horizontal.output - x);
    Dims tap = first_tap;
    for (Index s = 0; s < segments.count; ++s, advance(tap, kernel)) {
      const std::optional<Index> slice = geometry_.source_slice(output_slice, tap[0]);
      const Index y = vertical.source(output_y, tap[1]);
      const Word** pointers = table[s] + done;
      if (!slice || !vertical.is_inside(y)) {
        std::fill_n(pointers, run, padding);
        continue;
      }
      const Index place = ring.place_of((*slice * vertical.input) + y);
      const Word* line = images + (place * horizontal.input * pitch);
      const Index start = horizontal.source(x, tap[2]);
      const auto overhang = [&](Index i) {
        return taps_per_segment_ == 1
                   ? padding
                   : padded_copy(line, start + (i * stride), block.stretch, scratch);
      };
      Index first = 0;
      Index end = run;
      for (; first < end && start + (first * stride) < 0; ++first)
        pointers[first] = overhang(first);
      for (; first < end && start + ((end - 1) * stride) > last_whole; --end) {
        pointers[end - 1] = overhang(end - 1);
      }
      if (first == end) continue;
      const Word* words = line + block.stretch.first + ((start + (first * stride)) * pitch);
      point_evenly(pointers + first, end - first, words, stride * pitch);
    }
  }
}

template class Patches<float>;
template class Patches<std::int32_t>;

}  // namespace muntin::cpu
