#pragma once

#include <array>

#include "cpu/kernels/polyphase.hpp"
#include "microkernels/transpose/copy.hpp"
#include "microkernels/transpose/transpose.hpp"

/// @file
/// Planar kernels slide over dense, channels-first images. Their vectors run along a row, and so
/// are full however few channels there are.
///
/// - A *plane* is one channel of one image, with up to three axes.
/// - A *tile* is a few rows of positions at one depth, or a piece of them if they are long.
/// - To *stage* a tile is to copy what it reads of some planes into scratch, with its padding. With
///   a stride of s, every s-th column is put side by side there. What one tap reads for a row of
///   positions is then contiguous, and a tile is one call of a blend micro-kernel.

namespace muntin::cpu {

class PlaneTiling {
 public:
  struct Tile {
    /// Which of the sets of planes that are staged together.
    Index group;
    Index depth;
    Range rows;
    Range columns;
  };

  /// `planes` are staged together, and `results` planes are made of them.
  struct Settings {
    ops::Geometry geometry;
    bool is_transposed = false;
    Index planes = 1;
    Index results = 1;
  };

  /// False if a vast stride, dilation or kernel makes staging cost far more than the sums.
  static bool suits(const Settings& settings);
  /// How many positions a row has.
  static Index width_of(const Settings& settings);

  PlaneTiling(Isa isa, const Settings& settings, float padding = 0);

  /// The geometry's axes, of which trivial ones at the end have moved to the front.
  const ops::Geometry& geometry() const { return geometry_; }
  const Polyphase& z() const { return axes_[0]; }
  const Polyphase& y() const { return axes_[1]; }
  const Polyphase& x() const { return axes_[2]; }

  /// One position for each tile of so many groups.
  Window window(Index groups) const;
  Tile tile_at(const Coordinates& at) const;
  /// The most positions in a tile.
  Index tile_size() const { return tile_.rows * tile_.columns; }
  Index staged_floats() const { return (planes_ + 1) * plane_floats_; }

  void stage(const float* images, const Tile& tile, float* staged) const;
  /// How far apart the staged planes are, and neighbouring rows of positions in them.
  Index plane_step() const { return plane_floats_; }
  Index row_step() const { return y().stride * pitch_ / x().stride; }

  /// A tap of the whole kernel, by its number in row-major order, and where it reads the first
  /// staged plane for a tile's first position.
  struct Tap {
    Index index;
    Index offset;
  };
  /// Those that make the outputs with a phase along each axis.
  std::vector<Tap> taps_of(const Dims& phase) const;

  /// Where an element lies in the results' planes.
  Index offset_in_results(Index plane, Index depth, Index row, Index column) const {
    return (((((plane * z().output) + depth) * y().output) + row) * x().output) + column;
  }

 private:
  using Axes = std::array<Polyphase, ops::max_spatial_rank>;

  static Axes axes_of(const Settings& settings);
  static micro::Extent tile_of(const Axes& axes, const Settings& settings);
  void pad(const float* plane, const Tile& tile, float* padded) const;

  ops::Geometry geometry_;
  Axes axes_;
  Index planes_;
  micro::Extent tile_;
  /// A staged plane's rows at one depth, the floats in each before they are put side by side, and
  /// those in all.
  Index height_;
  Index pitch_;
  Index plane_floats_;
  float padding_;
  micro::Copy copy_;
  micro::Transpose transpose_;
};

}  // namespace muntin::cpu
