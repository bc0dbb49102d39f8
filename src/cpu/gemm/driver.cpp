#include "cpu/gemm/driver.hpp"

#include <array>
#include <tuple>

#include "core/math.hpp"
#include "core/memory.hpp"

namespace muntin::cpu {
namespace {

/// The sizes of the blocks that driver.hpp describes, for one rectangle of C.
struct Blocking {
  template <class Sum>
  Blocking(const micro::GemmMicrokernel<Sum>& kernel, const GemmJob<Sum>& job, micro::Extent extent,
           const CpuInfo& cpu) {
    const Index whole_depth = job.segments * job.depth;
    const Index width = kernel.panel_width;
    stretch = even_piece(std::max<Index>(job.depth, 1), kernel.depth_block, 4);
    segments =
        even_piece(job.segments, std::min(kernel.depth_block / stretch, most_block_segments));
    const Index depth = segments * stretch;
    is_one_pass = segments >= job.segments && stretch >= job.depth;
    const Index rows_in_l2 = cpu.l2_bytes / 2 / (depth * Index{sizeof(Sum)});
    rows = even_piece(extent.rows, std::min(rows_in_l2, most_block_rows), kernel.rows);
    streams_a = extent.rows >= 2 * most_block_rows &&
                whole_depth * extent.columns * kernel.weight_bytes <= cpu.l2_bytes / 2;

    // A single strip reuses no weights, and does better with many panels in flight.
    const bool wants_all = streams_a || extent.rows <= kernel.rows;
    const Index in_l1 = cpu.l1_bytes / (depth * kernel.weight_bytes);
    const Index most_columns = staged_sums / (is_one_pass ? kernel.rows : rows);
    group =
        even_piece(extent.columns, std::min(wants_all ? most_columns : in_l1, most_columns), width);
    columns = is_one_pass ? extent.columns : even_piece(extent.columns, most_columns, group);

    // The sums wait in L1 for `finish`, and so does A if a second panel is to read it.
    const Index row_words = (job.bytes ? 0 : group) + (group > width ? depth : 0);
    const Index words = std::min(cpu.l1_bytes / 3 / Index{sizeof(Sum)}, staged_sums);
    strips = std::max<Index>(words / (kernel.rows * std::max<Index>(row_words, 1)), 1);
  }

  Index rows;
  Index columns;
  Index segments;
  Index stretch;
  /// In columns.
  Index group;
  /// The most in one call of the tile.
  Index strips;
  /// Whether K is one block, so that each sum is visited once.
  bool is_one_pass;
  /// Whether all weights stay in L2 under a tall A, so that it is A that comes from far away.
  bool streams_a;
};

/// One block of K, added to one block of sums.
template <class Sum>
class Pass {
 public:
  Pass(const micro::GemmMicrokernel<Sum>& kernel, GemmJob<Sum>& job, const Blocking& blocking,
       const DepthBlock& block, Range columns)
      : kernel_(kernel),
        job_(job),
        blocking_(blocking),
        rows_(block.rows),
        columns_(columns),
        k_((block.segments.first * job.depth) + block.stretch.first,
           block.segments.count * block.stretch.count),
        is_last_(k_.end() == job.segments * job.depth),
        panel_bytes_(kernel.panel_bytes(job.segments * job.depth)),
        strip_{.segments = block.segments.count, .depth = block.stretch.count} {
    job.locate(block, {table_.data(), most_block_rows});
    strip_.clamps = is_last_ && job.clamp;
    if (job.clamp) std::tie(strip_.min, strip_.max) = *job.clamp;
  }

  void run() {
    for_each_piece(columns_, blocking_.group, [&](Range group) { run_group(group); });
  }

 private:
  const std::byte* weights(Index column, Index k) const {
    const Index width = kernel_.panel_width;
    return job_.b + (column / width * panel_bytes_) + (k * width * kernel_.weight_bytes);
  }

  /// Where the sums from row m of the block and from `column` on are kept.
  micro::Rows<Sum> sums_at(Index m, Index column) const {
    if (job_.staging == nullptr) return {job_.c[rows_.first + m] + column, job_.c.stride};
    if (blocking_.is_one_pass) return {job_.staging, blocking_.group};
    return {job_.staging + (m * blocking_.columns) + (column - columns_.first), blocking_.columns};
  }

  micro::Rows<const Sum> addend_at(Index m, Index column) const {
    if (k_.first > 0) return sums_at(m, column);
    if (job_.addend.data == nullptr) return {};
    return {job_.addend[rows_.first + m] + column, job_.addend.stride};
  }

  /// Each call prefetches its share of the next group's weights, or the rows of the next call.
  void run_group(Range group) {
    // Strips differ by one row at most: a last one of a single row would be bound by latency.
    const Index strips = ceil_div(rows_.count, kernel_.rows);
    const Index low = rows_.count / strips;
    const Index higher_strips = rows_.count % strips;

    const Range panels(group.first / kernel_.panel_width,
                       ceil_div(group.count, kernel_.panel_width));
    strip_.b = {weights(group.first, k_.first), panel_bytes_};
    if (k_.first == 0 && job_.bias != nullptr) strip_.bias = job_.bias + group.first;
    const std::byte* next_weights = group.end() < columns_.end()
                                        ? weights(group.end(), k_.first)
                                        : weights(columns_.first, k_.end());
    const Index prefetches = std::max<Index>(group.count * k_.count / (4 * kernel_.panel_width), 1);
    const Index wanted = blocking_.streams_a
                             ? (low + 1) * strip_.depth * Index{sizeof(Sum)}
                             : ceil_div(group.count * k_.count * kernel_.weight_bytes, strips);
    strip_.upcoming_step = std::min(ceil_div(wanted, prefetches), memory_alignment);
    const Sum* const* last_segment = &table_[(strip_.segments - 1) * most_block_rows];

    for (Index index = 0, m = 0; index < strips; index += strip_.strips) {
      const bool is_higher = index < higher_strips;
      strip_.strips = std::min(blocking_.strips, (is_higher ? higher_strips : strips) - index);
      strip_.extent = {is_higher ? low + 1 : low, group.count};
      strip_.a = {&table_[m], most_block_rows};
      strip_.c = sums_at(m, group.first);
      strip_.addend = addend_at(m, group.first);
      const Range rows(rows_.first + m, strip_.strips * strip_.extent.rows);
      m += rows.count;
      strip_.upcoming =
          blocking_.streams_a
              ? reinterpret_cast<const std::byte*>(last_segment[std::min(m, rows_.count - 1)])
              : next_weights + (index * prefetches * strip_.upcoming_step);
      if (is_last_ && job_.bytes) strip_.bytes = job_.bytes.from(rows.first, group.first);
      kernel_.function(strip_);
      if constexpr (std::is_integral_v<Sum>) {
        if (job_.excess) job_.excess.add_to(strip_, k_, panels, kernel_.panel_width);
      }
      if (is_last_ && !job_.bytes) job_.finish(strip_.c, rows, group);
    }
  }

  const micro::GemmMicrokernel<Sum>& kernel_;
  GemmJob<Sum>& job_;
  const Blocking& blocking_;
  Range rows_;
  Range columns_;
  Range k_;
  bool is_last_;
  Index panel_bytes_;
  micro::GemmStrip<Sum> strip_;
  std::array<const Sum*, most_block_segments * most_block_rows> table_;
};

template <class Sum>
void run_passes(const micro::GemmMicrokernel<Sum>& kernel, GemmJob<Sum>& job,
                const Blocking& blocking, Range rows, Range columns) {
  for_each_piece(rows, blocking.rows, [&](Range block_rows) {
    for_each_piece(columns, blocking.columns, [&](Range block_columns) {
      for_each_piece({0, job.segments}, blocking.segments, [&](Range segments) {
        for_each_piece({0, job.depth}, blocking.stretch, [&](Range stretch) {
          Pass(kernel, job, blocking, {block_rows, segments, stretch}, block_columns).run();
        });
      });
    });
  });
}

}  // namespace

template <class Sum>
void multiply(const micro::GemmMicrokernel<Sum>& kernel, GemmJob<Sum>& job, Range rows,
              Range columns, const CpuInfo& cpu) {
  const Blocking blocking(kernel, job, {rows.count, columns.count}, cpu);
  run_passes(kernel, job, blocking, rows, columns);
}

template void multiply(const micro::GemmMicrokernel<float>&, GemmJob<float>&, Range, Range,
                       const CpuInfo&);
template void multiply(const micro::GemmMicrokernel<std::int32_t>&, GemmJob<std::int32_t>&, Range,
                       Range, const CpuInfo&);

}  // namespace muntin::cpu
