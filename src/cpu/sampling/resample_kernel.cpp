#include "cpu/sampling/resample_kernel.hpp"

namespace muntin::cpu {
namespace {

/// Rows that are resampled together share the work on their taps.
constexpr Index rows_together = 4;

}  // namespace

/// One thread's pieces.
class ResampleKernel::Job {
 public:
  Job(const ResampleKernel& kernel, const TensorPack& tensors, Index* scratch)
      : kernel_(kernel),
        taps_(kernel.rows_.taps()),
        pixel_(kernel.dst_.shape()[2]),
        src_(source<void>(tensors)),
        dst_(destination<void>(tensors)),
        offsets_{scratch, taps_},
        pointers_(reinterpret_cast<const float**>(offsets_[rows_together])),
        weights_{reinterpret_cast<float*>(pointers_ + taps_), taps_},
        lines_{weights_[rows_together], kernel.line_},
        widened_{lines_[rows_together], kernel.line_},
        results_{widened_[has_bytes() ? taps_ : 0], kernel.result_line_} {}

  static Index scratch_bytes(const ResampleKernel& kernel) {
    const Index taps = kernel.rows_.taps();
    Index floats = rows_together * (taps + kernel.line_);
    if (kernel.widen_ != nullptr) {
      floats += checked_product(taps, kernel.line_) + (rows_together * kernel.result_line_);
    }
    return (taps * Index{(rows_together * sizeof(Index)) + sizeof(float*)}) +
           (floats * Index{sizeof(float)});
  }

  void compute(Range all_rows, Range pieces) {
    Dims position = kernel_.rows_.position_of(all_rows.first);
    for_each_piece(all_rows, rows_together, [&](Range rows) {
      for (Index i = 0; i < rows.count; ++i, advance(position, kernel_.rows_.shape())) {
        kernel_.rows_.find(position, offsets_[i], weights_[i]);
      }
      for (const Piece& piece : std::span(kernel_.pieces_).subspan(pieces.first, pieces.count)) {
        write(blended(rows.count, piece), rows, piece);
      }
    });
  }

 private:
  bool has_bytes() const { return kernel_.widen_ != nullptr; }

  micro::Rows<const float> blended(Index rows, const Piece& piece) {
    const Index first = piece.sources.first * pixel_;
    const Index count = piece.sources.count * pixel_;
    if (kernel_.rows_.are_unchanged() && !has_bytes()) {
      return {static_cast<const float*>(src_) + offsets_[0][0] + first, kernel_.src_pitch_};
    }
    for (Index i = 0; i < rows; ++i) {
      for (Index tap = 0; tap < taps_; ++tap) {
        const Index offset = offsets_[i][tap] + first;
        pointers_[tap] = has_bytes() ? widened_[tap] : static_cast<const float*>(src_) + offset;
        if (!has_bytes()) continue;
        kernel_.widen_({.src = {static_cast<const std::byte*>(src_) + offset},
                        .dst = {widened_[tap]},
                        .extent = {1, count}});
      }
      kernel_.blend_({pointers_, weights_[i], taps_, lines_[i], count});
    }
    return lines_;
  }

  void write(micro::Rows<const float> lines, Range rows, const Piece& piece) {
    const Strides& strides = kernel_.dst_.strides();
    const micro::Rows<void> place = micro::Rows<void>{dst_, strides[0]}.from(
        rows.first, piece.columns.first * strides[1], has_bytes() ? 1 : sizeof(float));
    const micro::Rows<float> dst = has_bytes() ? results_ : place.as<float>();
    const Index points = kernel_.points_;
    const Index first = piece.columns.first * points;
    const Index width = kernel_.dst_.shape()[1] * points;
    const micro::PointTaps table{{&kernel_.sources_[first], width},
                                 {&kernel_.weights_[first], width},
                                 kernel_.taps_,
                                 piece.columns.count * points};
    const micro::Sample sample = kernel_.implementation_.function;
    if (runs_along_rows(pixel_)) {
      sample({table, lines, piece.sources.count * points, rows.count, dst});
    } else {
      for (Index i = 0; i < rows.count; ++i) {
        sample({table, {lines[i], pixel_}, piece.sources.count, pixel_, {dst[i], strides[1]}});
      }
    }
    if (!has_bytes()) return;
    kernel_.narrow_(
        {.src = dst, .dst = place, .extent = {rows.count, piece.columns.count * pixel_}});
  }

  const ResampleKernel& kernel_;
  Index taps_;
  Index pixel_;
  const void* src_;
  void* dst_;
  micro::Rows<Index> offsets_;
  const float** pointers_;
  micro::Rows<float> weights_;
  micro::Rows<float> lines_;
  /// For bytes: the rows of src that are being blended, and those of dst before they are rounded.
  micro::Rows<float> widened_;
  micro::Rows<float> results_;
};

ResampleKernel::ResampleKernel(Isa isa, const std::vector<ops::Resampling>& steps,
                               const TensorInfo& src, const TensorInfo& dst)
    : implementation_(micro::select(runs_along_rows(dst.shape()[2]) ? micro::sample_planes_table()
                                                                    : micro::sample_pixels_table(),
                                    isa)),
      blend_(micro::select(micro::blend_sum_table(), isa).function),
      rows_(steps, src.shape()),
      src_pitch_(src.shape()[steps.back().axis] * dst.shape()[2]),
      dst_(dst),
      points_(runs_along_rows(dst.shape()[2]) ? dst.shape()[2] : 1),
      taps_(steps.back().taps) {
  if (src.type() != DataType::F32) {
    const DataType type = src.type() == DataType::U8 ? DataType::QASYMM8 : DataType::QASYMM8_SIGNED;
    widen_ = micro::select(micro::dequantize_table(), isa, type).function;
    narrow_ = micro::select(micro::quantize_table(), isa, type).function;
  }
  tabulate(steps.back());
  set_up({.name = text("ResampleKernel/{}", implementation_.name),
          .window = Window({dst.shape()[0], std::ssize(pieces_)}),
          .cycles = 40 + (static_cast<double>((line_ * rows_.taps()) + (result_line_ * taps_)) / 4),
          .scratch_bytes = Job::scratch_bytes(*this),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void ResampleKernel::tabulate(const ops::Resampling& step) {
  constexpr Index usual_elements = 2048;
  const Index width = step.size();
  const Index pixel = dst_.shape()[2];
  sources_.resize(taps_ * width * points_);
  weights_.resize(sources_.size());
  const Index piece_width = even_piece(width, usual_elements / pixel, pixel > 128 ? 1 : 16);
  for_each_piece({0, width}, piece_width, [&](Range columns) {
    const auto [least, most] = std::ranges::minmax(
        std::span(step.sources).subspan(columns.first * taps_, columns.count * taps_));
    pieces_.push_back({columns, {least, most - least + 1}});
    line_ = std::max(line_, (most - least + 1) * pixel);
    result_line_ = std::max(result_line_, columns.count * pixel);
    for (Index point = columns.first * points_; point < columns.end() * points_; ++point) {
      for (Index tap = 0; tap < taps_; ++tap) {
        const Index from = (point / points_ * taps_) + tap;
        const Index to = (tap * width * points_) + point;
        sources_[to] =
            static_cast<std::int32_t>(((step.sources[from] - least) * points_) + (point % points_));
        weights_[to] = static_cast<float>(step.weights[from]);
      }
    }
  });
}

void ResampleKernel::execute(const TensorPack& tensors, const Window& window,
                             const ThreadInfo& info) const {
  Job(*this, tensors, scratch<Index>(tensors, info)).compute(window[Window::Y], window[Window::X]);
}

}  // namespace muntin::cpu
