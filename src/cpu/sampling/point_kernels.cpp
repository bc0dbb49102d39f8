#include "cpu/sampling/point_kernels.hpp"

#include <array>
#include <limits>

#include "core/interruption.hpp"
#include "cpu/kernels/range.hpp"

namespace muntin::cpu {
namespace {

constexpr Index points_together = 256;
constexpr Index tap_bytes = sizeof(std::int32_t) + sizeof(float);

Index pixels_of(const TensorInfo& image) {
  return AxisSplit(image.shape(), 1, image.rank() - 1).size;
}

/// An empty table with room for so many taps.
micro::MutablePointTaps table_in(std::int32_t* scratch, Index taps, Index points) {
  return {
      {scratch, points}, {reinterpret_cast<float*>(scratch + (taps * points)), points}, 0, points};
}

micro::PointTaps read_only(const micro::MutablePointTaps& table) {
  return {table.sources, table.weights, table.taps, table.points};
}

}  // namespace

const micro::Row<micro::Sample>& SampledImages::implementation(Isa isa) const {
  return micro::select(are_planes ? micro::sample_planes_table() : micro::sample_pixels_table(),
                       isa);
}

micro::Sampling SampledImages::sampling(const TensorPack& tensors, Index image, Index result,
                                        Index point) const {
  const Index channels = src.shape()[-1];
  const Index pixels = pixels_of(src);
  const Index points = pixels_of(dst);
  return {.src = {source(tensors) + (image * pixels * channels), are_planes ? pixels : channels},
          .pixels = pixels,
          .channels = channels,
          .dst = {destination(tensors) + (result * points * channels) +
                      (point * (are_planes ? 1 : channels)),
                  are_planes ? points : channels}};
}

GridSampleKernel::GridSampleKernel(Isa isa, const ops::GridSample& op, const SampledImages& images,
                                   const TensorInfo& grid)
    : implementation_(images.implementation(isa)),
      add_axis_(micro::select(micro::add_axis_table(), isa).function),
      op_(op),
      images_(images) {
  for (Index axis = 0; axis < grid.shape()[1]; ++axis) taps_ *= taps_of(op.interpolation);
  set_up({.name = text("GridSampleKernel/{}", implementation_.name),
          .window = Window({grid.shape()[0], pixels_of(images.dst)}),
          .cycles = static_cast<double>(taps_ * (images.src.shape()[-1] + 8)) / 8,
          .scratch_bytes = taps_ * points_together * tap_bytes,
          .tensors = {{Slot::Src0, images.src}, {Slot::Src1, grid}, {Slot::Dst0, images.dst}}});
}

void GridSampleKernel::execute(const TensorPack& tensors, const Window& window,
                               const ThreadInfo& info) const {
  const int axes = images_.src.rank() - 2;
  const micro::Rows<const float> grid{source(tensors, Slot::Src1), pixels_of(images_.dst)};
  for (Index image = window[Window::Y].start; image < window[Window::Y].end; ++image) {
    for_each_piece(window[Window::X], points_together, [&](Range points) {
      auto table = table_in(scratch<std::int32_t>(tensors, info), taps_, points.count);
      std::fill_n(table.sources[0], points.count, 0);
      std::fill_n(table.weights[0], points.count, 1.0F);
      table.taps = 1;
      for (int axis = 0; axis < axes; ++axis, table.taps *= taps_of(op_.interpolation)) {
        add_axis_({.coordinates = grid[((image + 1) * axes) - 1 - axis] + points.first,
                   .size = images_.src.shape()[axis + 1],
                   .aligns_corners = op_.aligns_corners,
                   .interpolation = op_.interpolation,
                   .outside = op_.outside},
                  table);
      }
      micro::Sampling sampling = images_.sampling(tensors, image, image, points.first);
      sampling.table = read_only(table);
      implementation_.function(sampling);
    });
  }
}

/// One region, whose points are its bins. Each sample of the bins adds four taps.
class RoiAlignKernel::Job {
 public:
  static constexpr Index most_taps = 16;

  /// The two pixels along an axis between which a sample of one bin lies, and their weights.
  struct Neighbours {
    std::array<std::int32_t, 2> positions{-1, -1};
    std::array<float, 2> weights{};
  };

  Job(const RoiAlignKernel& kernel, const micro::Sampling& sampling, Neighbours* scratch)
      : kernel_(kernel),
        sampling_(sampling),
        rows_(scratch, kernel.op_.bins[0]),
        columns_(scratch + rows_.size(), kernel.op_.bins[1]),
        table_(table_in(reinterpret_cast<std::int32_t*>(columns_.data() + columns_.size()),
                        most_taps, kernel.op_.bins.elements())) {}

  void pool(const ops::RoiAlign::Span& vertical, const ops::RoiAlign::Span& horizontal) {
    const Index samples = vertical.samples * horizontal.samples;
    sampling_.takes_max = sampling_.continues = kernel_.op_.takes_max && samples > 0;
    if (sampling_.takes_max) {
      std::fill_n(sampling_.dst.data, table_.points * sampling_.channels,
                  -std::numeric_limits<float>::infinity());
    }
    for (Index y = 0; y < vertical.samples && samples > 0; ++y) {
      allow_interruption(static_cast<double>(horizontal.samples * table_.points) *
                         static_cast<double>(sampling_.channels));
      find_neighbours(vertical, y, sampling_.takes_max ? 1 : 1.0 / static_cast<double>(samples),
                      rows_);
      for (Index x = 0; x < horizontal.samples; ++x) {
        find_neighbours(horizontal, x, 1, columns_);
        if (table_.taps == most_taps) apply_table();
        add_taps(static_cast<std::int32_t>(horizontal.pixels));
      }
    }
    apply_table();
  }

 private:
  static void find_neighbours(const ops::RoiAlign::Span& span, Index sample, double factor,
                              std::span<Neighbours> bins) {
    for (Index bin = 0; bin < std::ssize(bins); ++bin) {
      const double x = span.at(bin, sample);
      bins[bin] = {};
      if (std::isnan(x)) continue;
      const auto low = static_cast<std::int32_t>(x);
      const double part = x - low;
      bins[bin] = {{low, low + 1 < span.pixels ? low + 1 : low},
                   {static_cast<float>((1 - part) * factor), static_cast<float>(part * factor)}};
    }
  }

  void add_taps(std::int32_t width) {
    for (int corner = 0; corner < 4; ++corner, ++table_.taps) {
      std::int32_t* source = table_.sources[table_.taps];
      float* weight = table_.weights[table_.taps];
      for (const Neighbours& row : rows_) {
        const std::int32_t y = row.positions[corner / 2];
        const float row_weight = row.weights[corner / 2];
        for (const Neighbours& column : columns_) {
          const std::int32_t x = column.positions[corner % 2];
          *source++ = (y | x) < 0 ? -1 : (y * width) + x;
          *weight++ = row_weight * column.weights[corner % 2];
        }
      }
    }
  }

  void apply_table() {
    sampling_.table = read_only(table_);
    kernel_.implementation_.function(sampling_);
    sampling_.continues = true;
    table_.taps = 0;
  }

  const RoiAlignKernel& kernel_;
  micro::Sampling sampling_;
  std::span<Neighbours> rows_;
  std::span<Neighbours> columns_;
  micro::MutablePointTaps table_;
};

RoiAlignKernel::RoiAlignKernel(Isa isa, const ops::RoiAlign& op, const SampledImages& images)
    : implementation_(images.implementation(isa)), op_(op), images_(images) {
  const Index bins = op.bins.elements();
  set_up({.name = text("RoiAlignKernel/{}", implementation_.name),
          .window = Window({images.dst.shape()[0]}),
          .cycles = static_cast<double>(bins * Job::most_taps * (images.src.shape()[-1] + 32)) / 8,
          .scratch_bytes = ((op.bins[0] + op.bins[1]) * Index{sizeof(Job::Neighbours)}) +
                           (Job::most_taps * bins * tap_bytes),
          .tensors = {{Slot::Src0, images.src}, {Slot::Dst0, images.dst}}});
}

void RoiAlignKernel::execute(const TensorPack& tensors, const Window& window,
                             const ThreadInfo& info) const {
  const std::array inputs{*tensors.get_const_tensor(Slot::Src0),
                          *tensors.get_const_tensor(Slot::Src1),
                          *tensors.get_const_tensor(Slot::Src2)};
  for (Index region = window[Window::X].start; region < window[Window::X].end; ++region) {
    const Index image = ops::RoiAlign::image_of(inputs, region);
    Job(*this, images_.sampling(tensors, image, region, 0), scratch<Job::Neighbours>(tensors, info))
        .pool(op_.span_of(inputs, region, 0), op_.span_of(inputs, region, 1));
  }
}

}  // namespace muntin::cpu
