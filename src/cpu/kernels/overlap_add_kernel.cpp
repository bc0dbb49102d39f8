#include "cpu/kernels/overlap_add_kernel.hpp"

namespace muntin::cpu {
namespace {

std::vector<Range> join_phases(const Polyphase& axis, bool may_join) {
  const auto follows = [](const Polyphase::Tap& tap, const Polyphase::Tap& next) {
    return next.offset == tap.offset && next.index == tap.index + 1;
  };
  std::vector<Range> joined{{0, 1}};
  for (Index phase = 1; phase < axis.period(); ++phase) {
    if (may_join && std::ranges::equal(axis.phases[phase - 1], axis.phases[phase], follows)) {
      ++joined.back().count;
    } else {
      joined.emplace_back(phase, 1);
    }
  }
  return joined;
}

/// Calls `visit(input position, tap)` for all that contribute to a position of a phase.
template <class Visitor>
void for_each_source(const Polyphase& axis, Index position, Index phase, const Visitor& visit) {
  for (const auto [tap, offset] : axis.phases[phase]) {
    if (position + offset >= 0 && position + offset < axis.input) visit(position + offset, tap);
  }
}

/// How many positions from this one on have all of these phases and all their taps, or else 1.
Index whole_from(const Polyphase& axis, Index position, Range phases) {
  Index end = ceil_div(axis.output - (phases.end() - 1), axis.period());
  if (const std::vector<Polyphase::Tap>& taps = axis.phases[phases.first]; !taps.empty()) {
    if (position + taps.back().offset < 0) return 1;
    end = std::min(end, axis.input - taps.front().offset);
  }
  return std::max<Index>(end - position, 1);
}

}  // namespace

/// One thread's rows.
class OverlapAddKernel::Job {
 public:
  /// A row of the input, and the row of the kernel that carries it to the current one of dst. Each
  /// is the number of its first pixel or tap.
  struct Line {
    Index pixel;
    Index tap;
  };

  Job(const OverlapAddKernel& kernel, const TensorPack& tensors, Line* scratch)
      : kernel_(kernel),
        src_(source(tensors)),
        weights_(source(tensors, weights_slot)),
        dst_(destination(tensors)),
        lines_(scratch),
        rows_(reinterpret_cast<const float**>(scratch + kernel.src_.shape()[2])),
        factors_(rows_ + kernel.src_.shape()[2]),
        bias_(reinterpret_cast<float*>(factors_ + kernel.src_.shape()[2])) {
    const Index channels = kernel.dst_.channels;
    for (Index i = 0; i < std::ssize(kernel.ones_); i += channels) {
      std::copy_n(source(tensors, bias_slot), channels, bias_ + i);
    }
  }

  static Index scratch_bytes(const OverlapAddKernel& kernel) {
    return (kernel.src_.shape()[2] * Index{sizeof(Line) + (2 * sizeof(float*))}) +
           (std::ssize(kernel.ones_) * Index{sizeof(float)});
  }

  void compute(const Coordinates& at) {
    const Polyphase& x = kernel_.x_;
    const ImageLayout& image = kernel_.dst_;
    find_lines(at[Window::Y], at[Window::X]);
    const micro::Rows<float> row{dst_ + image.offset(at[Window::Y], at[Window::X]), image.pitch};
    const Range piece = kernel_.pieces_.columns(at);
    for (const Range phases : kernel_.joined_phases_) {
      const Index end = x.positions_of(phases.first, piece).end();
      for (Index position = piece.first, run = 0; position < end; position += run) {
        run = std::min(whole_from(x, position, phases), end - position);
        add_up({position, run}, phases, row);
      }
    }
    const Index first = piece.first * x.period();
    const Index count = std::min(piece.count * x.period(), x.output - first);
    kernel_.epilogue_.apply(row.from(first, 0), {count, image.channels});
  }

 private:
  void find_lines(Index slice, Index row) {
    const Polyphase& z = kernel_.z_;
    const Polyphase& y = kernel_.y_;
    const Polyphase& x = kernel_.x_;
    const Index first_slice = slice / z.output * z.input;
    const Index depth = slice % z.output;
    line_count_ = 0;
    for_each_source(z, depth / z.period(), depth % z.period(), [&](Index front, Index kz) {
      for_each_source(y, row / y.period(), row % y.period(), [&](Index top, Index ky) {
        lines_[line_count_++] = {(((first_slice + front) * y.input) + top) * x.input,
                                 ((kz * y.kernel) + ky) * x.kernel};
      });
    });
  }

  /// For positions that are alike.
  void add_up(Range positions, Range phases, micro::Rows<float> row) {
    const Polyphase& x = kernel_.x_;
    const Strides& strides = kernel_.src_.strides();
    const Index channels = kernel_.src_.shape()[3];
    Index count = 0;
    for (const Line line : std::span(lines_, line_count_)) {
      for_each_source(x, positions.first, phases.first, [&](Index column, Index kx) {
        const Index tap = line.tap + kx;
        factors_[count] = weights_ != nullptr ? weights_ + (tap * channels) : kernel_.ones_.data();
        rows_[count++] = src_ + ((line.pixel + column) * strides[0]) + (tap * strides[2]);
      });
    }
    const Index first = (positions.first * x.period()) + phases.first;
    for (Index group = 0; group < kernel_.src_.shape()[1]; ++group) {
      for (Index i = 0; i < count && group > 0; ++i) rows_[i] += strides[1];
      kernel_.implementation_.function(
          {.rows = rows_,
           .count = count,
           .dst = row[first] + (group * channels),
           .columns = std::min(phases.count, x.output - first) * channels,
           .repeats = positions.count,
           .rows_step = strides[0],
           .dst_step = x.period() * row.stride,
           .bias = bias_ + (group * channels),
           .factors = factors_});
    }
  }

  const OverlapAddKernel& kernel_;
  const float* src_;
  const float* weights_;
  float* dst_;
  Line* lines_;
  Index line_count_ = 0;
  const float** rows_;
  const float** factors_;
  /// Once for each of the most phases that are joined.
  float* bias_;
};

OverlapAddKernel::OverlapAddKernel(Isa isa, const Tensors& tensors, const ops::Geometry& geometry,
                                   const Activation& activation)
    : implementation_(micro::select(micro::blend_products_table(), isa)),
      epilogue_(isa, activation),
      z_(geometry.z(), true),
      y_(geometry.y(), true),
      x_(geometry.x(), true),
      src_(tensors.src),
      dst_(tensors.dst),
      pieces_(dst_, x_.positions()),
      joined_phases_(join_phases(x_, tensors.weights.empty() && src_.shape()[3] == dst_.pitch)),
      ones_(std::ranges::max(joined_phases_, {}, &Range::count).count * dst_.channels, 1) {
  set_up({.name = text("OverlapAddKernel/{}", implementation_.name),
          .window = pieces_.window(),
          .cycles = static_cast<double>(pieces_.width() * x_.period() * (dst_.channels + 8)) / 2,
          .scratch_bytes = Job::scratch_bytes(*this),
          .tensors = {{Slot::Src0, src_},
                      {weights_slot, tensors.weights},
                      {bias_slot, TensorInfo({dst_.channels}, DataType::F32)},
                      {Slot::Dst0, tensors.dst}}});
}

void OverlapAddKernel::execute(const TensorPack& tensors, const Window& window,
                               const ThreadInfo& info) const {
  Job job(*this, tensors, scratch<Job::Line>(tensors, info));
  for (const Coordinates& at : window) job.compute(at);
}

}  // namespace muntin::cpu
