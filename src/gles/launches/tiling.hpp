#pragma once

#include <string>
#include <vector>

#include "gles/launch.hpp"

/// @file
/// How a GEMM is divided among work groups and invocations.

namespace muntin::gles {

/// The sizes of a GEMM.
struct Problem {
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  Index batches = 1;
  bool is_convolution = false;
};

/// "convolution 1 of 3136x64x576", with M, N and K.
std::string to_string(const Problem& problem);

/// A variant of gemm.comp, or gemv.comp.
struct Tile {
  bool is_vector() const { return rows == 1; }
  Index group_rows() const { return rows * local_size.y * local_size.z; }
  Index group_columns() const { return columns * local_size.x; }
  Index shared_bytes() const;
  /// For another work group. It does without shared memory if it would need too much.
  Tile resized(const NDRange& size, const Limits& limits) const;

  bool operator==(const Tile&) const = default;

  /// What one invocation sums.
  Index rows = 4;
  Index columns = 4;
  NDRange local_size;
  /// The steps of K that shared memory holds, and how many such slabs; 0 if it is not used.
  Index shared_depth = 0;
  Index stages = 1;
  /// Whether NVIDIA's compiler is told to unroll every loop that it can.
  bool unrolls = false;
  /// Whether four neighbouring invocations form a square, and not a row.
  bool has_quads = false;
};

/// "8x8 by 16x16, shared 2x16".
std::string to_string(const Tile& tile);

struct Tiling {
  /// The length of all parts of K but the last. It is a whole number of any tile's slabs.
  Index part_depth(Index depth) const;
  bool operator==(const Tiling&) const = default;

  Tile tile;
  /// K is cut where a GEMM has too few tiles for the GPU, or too long a loop for its driver.
  Index parts = 1;
};

std::string to_string(const Tiling& tiling);

/// The fewest parts that K can have in this context.
Index least_parts(Index depth, const Context& context);

/// What the builder's target is expected to be fastest with.
Tiling default_tiling(const LaunchBuilder& builder, const Problem& problem);
/// All that are worth timing. The default comes first.
std::vector<Tiling> candidate_tilings(const LaunchBuilder& builder, const Problem& problem);

/// Whether the target multiplies faster from panels than from the matrices as they are.
bool gains_from_panels(GpuTarget target);

}  // namespace muntin::gles
