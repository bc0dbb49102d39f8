#include "cpu/gemm/driver.hpp"

#include <array>

#include "core/math.hpp"

namespace muntin::cpu {
namespace {

constexpr Index word_bytes = 4;

/// The size of the fewest equal pieces, none above `most`, that cover `total`; a multiple of
/// `unit`.
Index even_piece(Index total, Index most, Index unit = 1) {
  const Index units = ceil_div(total, unit);
  return unit * ceil_div(units, ceil_div(units, std::max<Index>(most / unit, 1)));
}

/// Calls `visit(piece)` for consecutive pieces of `range`.
template <class Visitor>
void for_each_piece(Range range, Index size, const Visitor& visit) {
  for (Index first = range.first; first < range.end(); first += size) {
    visit(Range{first, std::min(size, range.end() - first)});
  }
}

/// A block of K: several whole segments, or a stretch of one.
struct DepthBlock {
  Range segments;
  Range stretch;
};

/// From the outside in, the loops are: blocks of rows and of columns, whose C stays in L2; blocks
/// of K, whose A stays in L2; groups of panels, whose B stays in L1; and strips of rows.
class Driver {
 public:
  Driver(const GemmProblem& problem, const CpuInfo& cpu)
      : problem_(problem),
        kernel_(problem.kernel),
        depth_(problem.a.segments * problem.a.depth),
        panel_stride_(depth_ * kernel_.panel_width),
        stretch_(even_piece(problem.a.depth, kernel_.depth_block, 4)),
        segments_(even_piece(problem.a.segments,
                             std::min(kernel_.depth_block / stretch_, most_block_segments))),
        cpu_(cpu) {
    const Index panel_bytes = segments_ * stretch_ * kernel_.panel_width * word_bytes;
    group_ = std::max<Index>(cpu.l1_bytes / 2 / panel_bytes, 1) * kernel_.panel_width;
  }

  void run(Range rows, Range columns) {
    const Index budget = cpu_.l2_bytes / word_bytes / 4;
    const Index height = even_piece(
        rows.count, std::min(budget / (segments_ * stretch_), most_block_rows), kernel_.rows);
    const bool is_one_block = segments_ * stretch_ >= depth_;
    const Index width =
        is_one_block ? columns.count : even_piece(columns.count, budget / height, group_);
    for_each_piece(rows, height, [&](Range block_rows) {
      for_each_piece(columns, width,
                     [&](Range block_columns) { block(block_rows, block_columns); });
    });
  }

 private:
  void block(Range rows, Range columns) {
    for_each_piece({0, problem_.a.segments}, segments_, [&](Range segments) {
      problem_.a.locate(rows, segments, {table_.data(), most_block_rows});
      for_each_piece({0, problem_.a.depth}, stretch_,
                     [&](Range stretch) { pass(rows, columns, {segments, stretch}); });
    });
  }

  const float* weights(Index column, Index k) const {
    return problem_.b + (column / kernel_.panel_width * panel_stride_) + (k * kernel_.panel_width);
  }

  /// Adds one block of K to a block of C.
  void pass(Range rows, Range columns, const DepthBlock& block) const {
    const Index first_k = (block.segments.first * problem_.a.depth) + block.stretch.first;
    const Index end_k = first_k + (block.segments.count * block.stretch.count);
    const bool is_first = first_k == 0;
    const bool is_last = end_k == depth_;
    const micro::Rows<const float> addend =
        is_first ? problem_.residual : micro::Rows<const float>{problem_.c.data, problem_.c.stride};
    micro::GemmStrip strip{.a_offset = block.stretch.first,
                           .segments = block.segments.count,
                           .depth = block.stretch.count,
                           .clamps = is_last && problem_.epilogue.clamps(),
                           .min = problem_.epilogue.min(),
                           .max = problem_.epilogue.max()};
    // Strips differ by one row at most: a last one of a single row would be bound by latency.
    const Index strips = ceil_div(rows.count, kernel_.rows);
    const Index low = rows.count / strips;
    const Index higher_strips = rows.count % strips;

    for_each_piece(columns, group_, [&](Range group) {
      strip.b = {weights(group.first, first_k), panel_stride_};
      strip.bias = is_first && problem_.bias != nullptr ? problem_.bias + group.first : nullptr;
      const float* next = group.end() < columns.end() ? weights(group.end(), first_k)
                                                      : weights(columns.first, end_k);
      const Index quarter = group.count * (end_k - first_k) / 4;
      for (Index index = 0, m = 0; index < strips; ++index, m += strip.extent.rows) {
        const Index row = rows.first + m;
        strip.extent = {low + (index < higher_strips ? 1 : 0), group.count};
        strip.a = {table_.data() + m, most_block_rows};
        strip.c = {problem_.c[row] + group.first, problem_.c.stride};
        if (addend.data != nullptr) strip.addend = {addend[row] + group.first, addend.stride};
        // The first four strips each fetch a quarter of the weights that come next.
        strip.upcoming = index < 4 ? next + (index * quarter) : strip.b.data;
        kernel_.function(strip);
        if (is_last) problem_.epilogue.finish(strip.c, strip.extent);
      }
    });
  }

  const GemmProblem& problem_;
  const micro::GemmKernel& kernel_;
  Index depth_;
  Index panel_stride_;
  Index stretch_;
  Index segments_;
  Index group_ = 0;
  const CpuInfo& cpu_;
  std::array<const float*, most_block_segments * most_block_rows> table_;
};

}  // namespace

void multiply(const GemmProblem& problem, Range rows, Range columns, const CpuInfo& cpu) {
  Driver(problem, cpu).run(rows, columns);
}

}  // namespace muntin::cpu
