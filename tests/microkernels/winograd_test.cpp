#include "microkernels/winograd/winograd.hpp"

#include <cmath>

#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

/// `squares` is [places, channels].
Guarded<float> points_of(micro::WinogradTransform transform, const Guarded<float>& squares,
                         Index side, Index channels) {
  std::vector<const float*> places;
  for (Index at = 0; at < std::ssize(squares); at += channels) places.push_back(&squares[at]);
  const Guarded<float> points((side + 2) * (side + 2) * channels);
  transform({side, places.data(), {points.data(), channels}, channels});
  return points;
}

/// `tile` comes with its sizes and its clamp set. Each channel is convolved on its own.
void check_tile(Isa isa, micro::WinogradTile tile, bool has_addend, Random& random) {
  const Index channels = tile.channels;
  const Index reach = tile.side + 2;
  const auto [rows, columns] = tile.extent;
  const Guarded filter(random.reals(9 * channels));
  const Guarded patch(random.reals(reach * reach * channels));
  const Guarded bias(random.reals(channels));
  const Guarded addend(random.reals(rows * columns * channels));
  const Guarded<float> dst(rows * columns * channels);

  const auto transform_of = [&](auto table) { return micro::select(table, isa).function; };
  const Guarded points =
      points_of(transform_of(micro::winograd_filter_table()), filter, tile.side, channels);
  std::ranges::transform(
      points, points_of(transform_of(micro::winograd_patch_table()), patch, tile.side, channels),
      points.begin(), std::multiplies());
  tile.points = {points.data(), channels};
  tile.bias = bias.data();
  tile.addend = {has_addend ? addend.data() : nullptr, columns * channels, channels};
  tile.dst = {dst.data(), columns * channels, channels};
  transform_of(micro::winograd_output_table())(tile);

  // Along one axis, the magnitudes of an output's terms add up to at most 25 for operands within
  // ±1. Each term passes through at most 24 roundings, the constants' included.
  constexpr double bound = 24 * 25 * 25 * unit_roundoff;
  for (Index at = 0; at < std::ssize(dst); ++at) {
    const Index c = at % channels;
    const Index corner = (at / channels / columns * reach) + (at / channels % columns);
    double sum = double{bias[c]} + (has_addend ? addend[at] : 0);
    for (Index tap = 0; tap < 9; ++tap) {
      const Index pixel = corner + (tap / 3 * reach) + (tap % 3);
      sum += double{patch[(pixel * channels) + c]} * filter[(tap * channels) + c];
    }
    ASSERT_TRUE(is_within(bound, dst[at], std::clamp<double>(sum, tile.min, tile.max)));
  }
}

TEST(WinogradMicrokernels, TogetherTheyConvolveAtEveryTail) {
  Random random;
  for_each_usable(micro::winograd_output_table(), [&](const auto& kernel) {
    for (Index trial = 0; trial < 2 * 35 * 4; ++trial) {
      SCOPED_TRACE(trial);
      const Index side = trial % 2 == 0 ? 2 : 4;
      check_tile(kernel.isa,
                 {.side = side,
                  .extent = {random.between(1, side), random.between(1, side)},
                  .channels = 1 + (trial / 2 % 35),
                  .min = random.among({-infinity, 0.0F}),
                  .max = random.among({infinity, 1.0F})},
                 random.coin(), random);
    }
  });
}

}  // namespace
}  // namespace muntin::test
