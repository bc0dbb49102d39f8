// Prints what the tuner measures: gles_tilings PROBLEM...
// A problem is a GEMM, such as 128x1536x384 for M, N and K, or a model of static shapes.

#include <algorithm>
#include <cstdio>
#include <vector>

#include "gles/context_state.hpp"
#include "gles/launches/tuner.hpp"
#include "muntin/kernels.hpp"
#include "muntin/muntin.hpp"

namespace {

using namespace muntin;

/// A line for the problem, and one for each tile with its microseconds by the parts of K.
void print(const gles::Problem& problem, std::span<const gles::Timing> timings) {
  const auto microseconds = [](const gles::Timing& timing) { return timing.seconds * 1e6; };
  const gles::Timing& best = *std::ranges::min_element(timings, {}, microseconds);
  std::printf("%s\n  default %.1f us (%s); best %.1f us (%s)\n", to_string(problem).c_str(),
              microseconds(timings[0]), to_string(timings[0].tiling).c_str(), microseconds(best),
              to_string(best.tiling).c_str());
  for (std::vector rest(timings.begin(), timings.end()); !rest.empty();) {
    const gles::Tile tile = rest[0].tiling.tile;
    const auto has_tile = [&](const gles::Timing& timing) { return timing.tiling.tile == tile; };
    std::printf("    %-44s", to_string(tile).c_str());
    for (const gles::Timing& timing : rest) {
      if (has_tile(timing)) std::printf("  %ld: %.1f", timing.tiling.parts, microseconds(timing));
    }
    std::puts("");
    std::erase_if(rest, has_tile);
  }
  std::fflush(stdout);
}

void tune(const gles::Context& context, const char* problem) {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  if (std::sscanf(problem, "%ldx%ldx%ld", &m, &n, &k) != 3) {
    const Session planned(Model::load(problem), {.device = Device::Gles, .context = context});
    return;
  }
  gles::Tensor product;
  gles::Gemm().configure({context, {{m, k}, DataType::F32}}, {context, {{k, n}, DataType::F32}}, {},
                         product);
}

}  // namespace

int main(int argc, char** argv) try {
  gles::ContextOptions options = gles::options_from_environment();
  options.tune = true;
  const gles::Context context(options);
  state_of(context).on_tuned = print;
  for (const char* problem : std::span(argv + 1, argv + argc)) tune(context, problem);
} catch (const std::exception& error) {
  std::fprintf(stderr, "gles_tilings: %s\n", error.what());
  return 1;
}
