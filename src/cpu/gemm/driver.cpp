#include "cpu/gemm/driver.hpp"

#include <array>

#include "core/math.hpp"
#include "core/memory.hpp"
#include "core/shapes.hpp"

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

/// How a rectangle of the product is cut. From the outside in, the loops are: blocks of C, which
/// stay in L2; blocks of K, whose A stays in L2; groups of panels, which stay in L1 if K is short;
/// and strips of rows.
struct Blocking {
  Blocking(const GemmProblem& problem, micro::Extent extent, const CpuInfo& cpu) {
    const micro::GemmKernel& kernel = problem.kernel;
    stretch = even_piece(problem.a.depth, kernel.depth_block, 4);
    segments =
        even_piece(problem.a.segments, std::min(kernel.depth_block / stretch, most_block_segments));
    const Index depth = segments * stretch;
    const Index l2_words = cpu.l2_bytes / word_bytes;
    rows = even_piece(extent.rows, std::min(l2_words / 2 / depth, most_block_rows), kernel.rows);

    const Index panels = std::max<Index>(cpu.l1_bytes / word_bytes / depth / kernel.panel_width, 1);
    const Index weights = problem.a.segments * problem.a.depth * extent.columns;
    streams_a = extent.rows >= 2 * most_block_rows && weights <= l2_words / 2;
    // A single strip reuses no weights, and does better with many panels in flight.
    const bool is_one_group = streams_a || extent.rows <= kernel.rows;
    group =
        is_one_group ? round_up(extent.columns, kernel.panel_width) : panels * kernel.panel_width;
    const bool visits_c_once = depth >= problem.a.segments * problem.a.depth;
    columns =
        visits_c_once ? extent.columns : even_piece(extent.columns, l2_words / 4 / rows, group);
  }

  Index rows;
  Index columns;
  /// A block of K is several whole segments, or a stretch of one.
  Index segments;
  Index stretch;
  /// In columns.
  Index group;
  /// Whether all weights stay in L2 under a tall A, so that it is A that comes from far away.
  bool streams_a;
};

/// One block of K, added to one block of C.
class Pass {
 public:
  Pass(const GemmProblem& problem, micro::Rows<const float* const> a, Range segments, Range stretch)
      : problem_(problem),
        width_(problem.kernel.panel_width),
        whole_depth_(problem.a.segments * problem.a.depth),
        k_{(segments.first * problem.a.depth) + stretch.first, segments.count * stretch.count},
        a_(a),
        strip_{.a_offset = stretch.first,
               .segments = segments.count,
               .depth = stretch.count,
               .clamps = is_last() && problem.epilogue.clamps(),
               .min = problem.epilogue.min(),
               .max = problem.epilogue.max()} {}

  void run(Range rows, Range columns, const Blocking& blocking) {
    for_each_piece(columns, blocking.group, [&](Range group) {
      const float* next = group.end() < columns.end() ? weights(group.end(), k_.first)
                                                      : weights(columns.first, k_.end());
      run_group(rows, group, blocking.streams_a ? nullptr : next);
    });
  }

 private:
  bool is_first() const { return k_.first == 0; }
  bool is_last() const { return k_.end() == whole_depth_; }

  const float* weights(Index column, Index k) const {
    return problem_.b + (column * whole_depth_) + (k * width_);
  }

  /// Each strip prefetches its share of `next_weights`, or else the rows of the strip after it.
  void run_group(Range rows, Range group, const float* next_weights) {
    const micro::Rows<float> c = problem_.c;
    const auto addend = is_first() ? problem_.residual : micro::Rows<const float>{c.data, c.stride};
    // Strips differ by one row at most: a last one of a single row would be bound by latency.
    const Index strips = ceil_div(rows.count, problem_.kernel.rows);
    const Index low = rows.count / strips;
    const Index higher_strips = rows.count % strips;

    strip_.b = {weights(group.first, k_.first), whole_depth_ * width_};
    if (is_first() && problem_.bias != nullptr) strip_.bias = problem_.bias + group.first;
    const Index prefetches = std::max<Index>(group.count * k_.count / (4 * width_), 1);
    const Index wanted = next_weights != nullptr ? ceil_div(group.count * k_.count, strips)
                                                 : (low + 1) * strip_.depth;
    strip_.upcoming_step = std::min(ceil_div(wanted, prefetches), memory_alignment / word_bytes);
    for (Index index = 0, m = 0; index < strips; ++index) {
      const Index row = rows.first + m;
      strip_.extent = {low + (index < higher_strips ? 1 : 0), group.count};
      strip_.a = {a_.data + m, a_.stride};
      strip_.c = {c[row] + group.first, c.stride};
      if (addend.data != nullptr) strip_.addend = {addend[row] + group.first, addend.stride};
      m += strip_.extent.rows;
      strip_.upcoming =
          next_weights != nullptr
              ? next_weights + (index * prefetches * strip_.upcoming_step)
              : a_[strip_.segments - 1][std::min(m, rows.count - 1)] + strip_.a_offset;
      problem_.kernel.function(strip_);
      if (is_last()) problem_.epilogue.finish(strip_.c, strip_.extent);
    }
  }

  const GemmProblem& problem_;
  Index width_;
  Index whole_depth_;
  Range k_;
  micro::Rows<const float* const> a_;
  micro::GemmStrip strip_;
};

}  // namespace

Split split_product(const Shape& result, int threads) {
  using enum Split::Strategy;
  if (subshape(result, 0, result.rank() - 2).elements() >= 4 * threads) return {Dynamic};
  // By rows, a thread finds its input in its own cache, where the layer before left it. But each
  // part reads all the weights, and needs this many rows to hide that.
  constexpr Index enough_rows = 48;
  const Index rows = result[-2] / threads;
  if (rows >= 4 * enough_rows) return {Dynamic, Window::Y};
  if (rows >= enough_rows || result[-2] > result[-1]) return {Static, Window::Y};
  return {Dynamic, Window::X};
}

void multiply(const GemmProblem& problem, Range rows, Range columns, const CpuInfo& cpu) {
  const Blocking blocking(problem, {rows.count, columns.count}, cpu);
  std::array<const float*, most_block_segments * most_block_rows> table;
  for_each_piece(rows, blocking.rows, [&](Range block_rows) {
    for_each_piece(columns, blocking.columns, [&](Range block_columns) {
      for_each_piece({0, problem.a.segments}, blocking.segments, [&](Range segments) {
        problem.a.locate(block_rows, segments, {table.data(), most_block_rows});
        for_each_piece({0, problem.a.depth}, blocking.stretch, [&](Range stretch) {
          Pass(problem, {table.data(), most_block_rows}, segments, stretch)
              .run(block_rows, block_columns, blocking);
        });
      });
    });
  });
}

}  // namespace muntin::cpu
