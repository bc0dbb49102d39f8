#include "gles/launches/tiling.hpp"

#include <algorithm>
#include <span>

#include "core/math.hpp"
#include "gles/context_state.hpp"
#include "gles/dispatch.hpp"
#include "gles/kernel_library.hpp"

namespace muntin::gles {
namespace {

constexpr Index slab_multiple = 32;
/// No variant's loops make more iterations than this for a step of K, even if none is unrolled.
constexpr Index iterations_per_step = 40;

struct Rated {
  Tile tile;
  /// Its speed on a busy core, as a share of the core's peak. Without one, only the tuner tries it.
  double efficiency = 0;
};

/// What the choice of a tiling knows about a family of GPUs. Times are in cycles.
struct Family {
  std::span<const Rated> tiles;
  Index cores;
  /// Per core: the multiply-adds in a cycle, and the invocations that hide the latency of loads.
  double rate;
  Index busy_invocations;
};

/// NVIDIA's tiles have quads, and are unrolled.
constexpr Tile on_nvidia(Tile tile) {
  tile.unrolls = tile.has_quads = true;
  return tile;
}

// clang-format off
constexpr Rated nvidia_tiles[] = {
    {on_nvidia({.rows = 8, .columns = 8, .local_size = {16, 16}, .shared_depth = 16, .stages = 2}), 0.70},
    {on_nvidia({.rows = 8, .columns = 8, .local_size = {8, 16}, .shared_depth = 16}), 0.62},
    {on_nvidia({.rows = 8, .columns = 4, .local_size = {16, 8}, .shared_depth = 16}), 0.5},
    {on_nvidia({.rows = 4, .columns = 4, .local_size = {16, 8}, .shared_depth = 16}), 0.38},
    {on_nvidia({.rows = 4, .columns = 4, .local_size = {8, 8}, .shared_depth = 16}), 0.33},
    {on_nvidia({.rows = 4, .columns = 4, .local_size = {4, 16}, .shared_depth = 16}), 0.25},
    {on_nvidia({.rows = 16, .columns = 8, .local_size = {16, 8}, .shared_depth = 8, .stages = 2})},
    {on_nvidia({.rows = 16, .columns = 8, .local_size = {16, 8}, .shared_depth = 16, .stages = 2})},
    {on_nvidia({.rows = 16, .columns = 8, .local_size = {16, 16}, .shared_depth = 8, .stages = 2})},
    {on_nvidia({.rows = 8, .columns = 8, .local_size = {16, 16}, .shared_depth = 8, .stages = 2})},
    {on_nvidia({.rows = 4, .columns = 4, .local_size = {16, 16}, .shared_depth = 32, .stages = 2})},
    {{.rows = 8, .columns = 8, .local_size = {16, 16}, .shared_depth = 16, .stages = 2, .unrolls = true}},
    {{.rows = 8, .columns = 8, .local_size = {16, 16}, .shared_depth = 16, .stages = 2, .has_quads = true}},
};
// The shared memory of a Mali or a VideoCore is only its cache. Their registers hold 64 numbers,
// too few for more than 16 sums and a block of each input.
constexpr Rated small_tiles[] = {
    {{.rows = 4, .columns = 4, .local_size = {8, 8}}, 0.5},
    {{.rows = 4, .columns = 4, .local_size = {2, 32}}, 0.45},
};
constexpr Rated generic_tiles[] = {
    {{.rows = 8, .columns = 4, .local_size = {16, 8}, .shared_depth = 16}, 0.6},
    {{.rows = 4, .columns = 4, .local_size = {8, 8}, .shared_depth = 16}, 0.5},
    {{.rows = 4, .columns = 4, .local_size = {4, 16}}, 0.4},
};
constexpr Rated software_tiles[] = {{{.rows = 4, .columns = 4, .local_size = {4, 8}}, 0.5}};

/// In the order of `GpuTarget`. The figures are estimates, which the tuner can replace.
constexpr Family families[] = {
    {.tiles = generic_tiles, .cores = 8, .rate = 64, .busy_invocations = 256},    // Generic
    {.tiles = small_tiles, .cores = 4, .rate = 16, .busy_invocations = 128},      // Midgard
    {.tiles = small_tiles, .cores = 8, .rate = 16, .busy_invocations = 256},      // Bifrost
    {.tiles = small_tiles, .cores = 8, .rate = 32, .busy_invocations = 512},      // Valhall
    {.tiles = generic_tiles, .cores = 3, .rate = 128, .busy_invocations = 512},   // Adreno
    {.tiles = small_tiles, .cores = 1, .rate = 16, .busy_invocations = 256},      // VideoCore
    {.tiles = nvidia_tiles, .cores = 132, .rate = 128, .busy_invocations = 256},  // Nvidia
    {.tiles = software_tiles, .cores = 1, .rate = 1, .busy_invocations = 1},      // Software
};
// clang-format on

constexpr Tile vector_tile{1, 4, {64}};

const Family& family_of(GpuTarget target) { return families[static_cast<int>(target)]; }

bool fits(const Tile& tile, const Limits& limits) {
  return gles::fits(tile.local_size, limits) && tile.shared_bytes() <= limits.shared_memory_bytes;
}

double estimated_cycles(const Family& family, const Rated& rated, const Problem& problem,
                        Index parts) {
  const Tile& tile = rated.tile;
  const Index groups = ceil_div(problem.rows, tile.group_rows()) *
                       ceil_div(problem.columns, tile.group_columns()) * problem.batches * parts;
  const Index invocations = ceil_div(groups, family.cores) * volume(tile.local_size);
  const Index steps = Tiling{tile, parts}.part_depth(problem.depth) + slab_multiple;
  const auto work =
      std::max(invocations, family.busy_invocations) * tile.rows * tile.columns * steps;
  const double cycles = static_cast<double>(work) / (family.rate * rated.efficiency);
  if (parts == 1) return cycles;
  // A second dispatch, and each core moves two sums a cycle.
  const Index sums = problem.rows * problem.columns * problem.batches * parts;
  return cycles + 4000 + static_cast<double>(ceil_div(sums, family.cores));
}

/// From the fewest up, doubling while the parts are long enough and their sums fit a binding.
std::vector<Index> part_counts(const LaunchBuilder& builder, const Problem& problem) {
  const Index bytes = problem.rows * round_up(problem.columns, 4) * problem.batches * 4;
  std::vector<Index> counts{least_parts(problem.depth, builder.context)};
  for (Index parts = 2 * counts[0]; parts <= 256 && problem.depth / parts >= slab_multiple &&
                                    can_bind(bytes * parts, builder.limits());
       parts *= 2) {
    counts.push_back(parts);
  }
  return counts;
}

bool takes_vector_path(const Problem& problem) {
  return problem.rows == 1 && !problem.is_convolution;
}

/// Reading B at full speed takes several times the invocations that multiplying does.
Tiling vector_tiling(const Family& family, const Problem& problem, std::span<const Index> counts) {
  const Index invocations = ceil_div(problem.columns, 4) * problem.batches;
  const auto is_enough = [&](Index parts) {
    return invocations * parts >= 2 * family.cores * family.busy_invocations;
  };
  const auto enough = std::ranges::find_if(counts, is_enough);
  return {vector_tile, enough == counts.end() ? counts.back() : *enough};
}

}  // namespace

std::string to_string(const Problem& problem) {
  return text("{} {} of {}x{}x{}", problem.is_convolution ? "convolution" : "matrix",
              problem.batches, problem.rows, problem.columns, problem.depth);
}

Index Tile::shared_bytes() const {
  constexpr Index padding = 128;
  if (shared_depth == 0) return 0;
  return stages * ((shared_depth * (group_rows() + group_columns()) * 4) + padding);
}

Tile Tile::resized(const NDRange& size, const Limits& limits) const {
  Tile tile = *this;
  tile.local_size = size;
  return tile.shared_bytes() <= limits.shared_memory_bytes ? tile : Tile{rows, columns, size};
}

std::string to_string(const Tile& tile) {
  std::string shape = text("{}x{} by {}x{}", tile.rows, tile.columns, tile.group_rows() / tile.rows,
                           tile.local_size.x);
  if (tile.shared_depth == 0) return shape;
  return text("{}, shared {}x{}{}{}", shape, tile.stages, tile.shared_depth,
              tile.unrolls ? ", unrolled" : "", tile.has_quads ? ", quads" : "");
}

Index Tiling::part_depth(Index depth) const {
  return round_up(ceil_div(std::max<Index>(depth, 1), parts), slab_multiple);
}

std::string to_string(const Tiling& tiling) {
  return text("{}, {} parts", tiling.tile, tiling.parts);
}

Index least_parts(Index depth, const Context& context) {
  const Index longest =
      (state_of(context).watchdog.loop_limit / iterations_per_step) - slab_multiple;
  return std::max<Index>(ceil_div(depth, longest), 1);
}

Tiling default_tiling(const LaunchBuilder& builder, const Problem& problem) {
  const Family& family = family_of(builder.target);
  const std::vector<Index> counts = part_counts(builder, problem);
  if (takes_vector_path(problem)) return vector_tiling(family, problem, counts);
  Tiling best{Tile{4, 4, fitted({8, 8}, builder.limits())}, counts[0]};
  std::optional<double> least;
  for (const Rated& rated : family.tiles) {
    if (rated.efficiency == 0 || !fits(rated.tile, builder.limits())) continue;
    for (const Index parts : counts) {
      const double cycles = estimated_cycles(family, rated, problem, parts);
      if (!least || cycles < *least)
        std::tie(best, least) = std::pair(Tiling{rated.tile, parts}, cycles);
    }
  }
  return best;
}

std::vector<Tiling> candidate_tilings(const LaunchBuilder& builder, const Problem& problem) {
  const Tiling usual = default_tiling(builder, problem);
  std::vector<Tile> tiles{usual.tile};
  if (!takes_vector_path(problem)) {
    const auto add = [&](std::span<const Rated> table) {
      for (const Rated& rated : table) tiles.push_back(rated.tile);
    };
    add(family_of(builder.target).tiles);
    // These use shared memory, and up to 128 invocations where a Midgard has registers for 64.
    if (!gains_from_panels(builder.target)) add(generic_tiles);
    add(small_tiles);
  }
  std::vector<Tiling> tilings{usual};
  for (const Index parts : part_counts(builder, problem)) {
    if (parts > 4 * usual.parts || 4 * parts < usual.parts) continue;
    for (const Tile& tile : tiles) {
      const Tiling tiling{tile, parts};
      if (fits(tile, builder.limits()) && std::ranges::count(tilings, tiling) == 0) {
        tilings.push_back(tiling);
      }
    }
  }
  return tilings;
}

bool gains_from_panels(GpuTarget target) {
  return family_of(target).tiles[0].tile.shared_depth == 0;
}

}  // namespace muntin::gles
