#include "cpu/planar/tiling.hpp"

namespace muntin::cpu {
namespace {

/// So that an image of one column is one row.
ops::Geometry with_widest_rows(ops::Geometry geometry) {
  for (int moved = 1; moved < ops::max_spatial_rank; ++moved) {
    if (!geometry.x().is_pointwise() || geometry.x().input > 1) break;
    std::rotate(geometry.begin(), geometry.end() - 1, geometry.end());
  }
  return geometry;
}

/// The part of the padded image that some positions read.
Range sources_of(const Polyphase& axis, Range positions) {
  return {(positions.first * axis.stride) + axis.offsets.first,
          ((positions.count - 1) * axis.stride) + axis.offsets.count};
}

Range inside_image(const Polyphase& axis, Range sources) {
  const Index first = std::max<Index>(sources.first, 0);
  return {first, std::max<Index>(std::min(sources.end(), axis.input) - first, 0)};
}

}  // namespace

PlaneTiling::Axes PlaneTiling::axes_of(const Settings& settings) {
  const ops::Geometry geometry = with_widest_rows(settings.geometry);
  return {Polyphase(geometry.z(), settings.is_transposed),
          Polyphase(geometry.y(), settings.is_transposed),
          Polyphase(geometry.x(), settings.is_transposed)};
}

micro::Extent PlaneTiling::tile_of(const Axes& axes, const Settings& settings) {
  // What a tile reads and writes should stay in L1, but too small a tile is mostly its halo.
  constexpr double cached_floats = 6144;
  constexpr Index widest_vectors = 64;
  const auto& [z, y, x] = axes;
  const auto real = [](Index count) { return static_cast<double>(count); };
  const double floats_per_position =
      (real(settings.planes) * real(z.offsets.count) * real(y.stride) * real(x.stride)) +
      (real(settings.results) * real(x.period()));
  const auto positions = static_cast<Index>(cached_floats / floats_per_position);
  const Index least_rows =
      std::min(std::max<Index>(2 * y.offsets.count / y.stride, 4), y.positions());
  const Index least_columns = std::max(4 * widest_vectors, x.offsets.count / x.stride);
  const Index columns = std::min(
      even_piece(x.positions(), std::max(positions / least_rows, least_columns), widest_vectors),
      x.positions());
  return {even_piece(y.positions(), std::max(positions / columns, least_rows)), columns};
}

bool PlaneTiling::suits(const Settings& settings) {
  constexpr double free_floats = 4096;
  constexpr double floats_per_tap = 8;
  constexpr double most_floats = 1 << 22;
  const Axes axes = axes_of(settings);
  const micro::Extent tile = tile_of(axes, settings);
  const Dims counts{1, tile.rows, tile.columns};
  double staged = 1;
  double taps = 1;
  double phases = 1;
  for (int i = 0; i < ops::max_spatial_rank; ++i) {
    staged *=
        static_cast<double>(round_up(sources_of(axes[i], {0, counts[i]}).count, axes[i].stride));
    taps *= static_cast<double>(counts[i] * axes[i].kernel);
    phases *= static_cast<double>(axes[i].period());
  }
  return staged <= free_floats + (floats_per_tap * taps) && phases <= free_floats &&
         staged * static_cast<double>(settings.planes) <= most_floats;
}

Index PlaneTiling::width_of(const Settings& settings) {
  return Polyphase(with_widest_rows(settings.geometry).x(), settings.is_transposed).positions();
}

PlaneTiling::PlaneTiling(Isa isa, const Settings& settings, float padding)
    : geometry_(with_widest_rows(settings.geometry)),
      axes_(axes_of(settings)),
      planes_(settings.planes),
      tile_(tile_of(axes_, settings)),
      height_(sources_of(y(), {0, tile_.rows}).count),
      pitch_(round_up(sources_of(x(), {0, tile_.columns}).count, x().stride)),
      plane_floats_(z().offsets.count * height_ * pitch_),
      padding_(padding),
      copy_(micro::select(micro::copy_table(), isa, DataType::U32).function),
      transpose_(micro::select(micro::transpose_table(), isa, DataType::U32).function) {}

Window PlaneTiling::window(Index groups) const {
  return Window({groups, z().positions(), ceil_div(y().positions(), tile_.rows),
                 ceil_div(x().positions(), tile_.columns)});
}

PlaneTiling::Tile PlaneTiling::tile_at(const Coordinates& at) const {
  const auto piece = [](const Polyphase& axis, Index number, Index size) {
    return Range(number * size, std::min(size, axis.positions() - (number * size)));
  };
  return {at[Window::Z + 1], at[Window::Z], piece(y(), at[Window::Y], tile_.rows),
          piece(x(), at[Window::X], tile_.columns)};
}

void PlaneTiling::pad(const float* plane, const Tile& tile, float* padded) const {
  const Range depths = sources_of(z(), {tile.depth, 1});
  const Range rows = sources_of(y(), tile.rows);
  const Range columns = sources_of(x(), tile.columns);
  const Range slices = inside_image(z(), depths);
  const Range lines = inside_image(y(), rows);
  const Range pixels = inside_image(x(), columns);
  const auto fill = [&](micro::Rows<float> to, micro::Extent extent) {
    if (extent.rows > 0 && extent.columns > 0) copy_({&padding_, 0, 0}, to, extent);
  };
  if (slices.count < depths.count || lines.count == 0 || pixels.count == 0) {
    fill({padded}, {1, plane_floats_});
  }
  if (lines.count == 0 || pixels.count == 0) return;
  for (Index slice = slices.first; slice < slices.end(); ++slice) {
    const Index line = ((slice - depths.first) * height_) + lines.first - rows.first;
    float* const top = padded + ((slice - depths.first) * height_ * pitch_);
    float* const first = padded + (line * pitch_) + pixels.first - columns.first;
    float* const end = first + ((lines.count - 1) * pitch_) + pixels.count;
    // Before the first line, between the lines and after the last.
    fill({top}, {1, first - top});
    fill({first + pixels.count, pitch_}, {lines.count - 1, pitch_ - pixels.count});
    fill({end}, {1, top + (height_ * pitch_) - end});
    copy_({plane + (((slice * y().input) + lines.first) * x().input) + pixels.first, x().input},
          {first, pitch_}, {lines.count, pixels.count});
  }
}

void PlaneTiling::stage(const float* images, const Tile& tile, float* staged) const {
  const Index pixels = z().input * y().input * x().input;
  const Index stride = x().stride;
  float* spare = staged + (planes_ * plane_floats_);
  for (Index i = 0; i < planes_; ++i, staged += plane_floats_) {
    pad(images + (((tile.group * planes_) + i) * pixels), tile, stride == 1 ? staged : spare);
    if (stride == 1) continue;
    const Index length = plane_floats_ / stride;
    transpose_({spare, stride}, {staged, length}, {length, stride});
  }
}

std::vector<PlaneTiling::Tap> PlaneTiling::taps_of(const Dims& phase) const {
  std::vector<Tap> taps;
  for (const Polyphase::Tap& depth : z().phases[phase[0]]) {
    for (const Polyphase::Tap& row : y().phases[phase[1]]) {
      const Index line =
          ((depth.offset - z().offsets.first) * height_) + row.offset - y().offsets.first;
      for (const Polyphase::Tap& column : x().phases[phase[2]]) {
        const Index padded = (line * pitch_) + column.offset - x().offsets.first;
        taps.push_back(
            {(((depth.index * y().kernel) + row.index) * x().kernel) + column.index,
             (padded % x().stride * (plane_floats_ / x().stride)) + (padded / x().stride)});
      }
    }
  }
  return taps;
}

}  // namespace muntin::cpu
