#include "microkernels/winograd/winograd.hpp"

#include <cmath>

#include "core/shape_math.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/operands.hpp"
#include "support/random.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

/// `squares` is [places, channels].
Guarded<float> points_of(micro::WinogradTransform<float> transform, const Guarded<float>& squares,
                         Index side, Index channels) {
  std::vector<const float*> places;
  for (Index at = 0; at < std::ssize(squares); at += channels) places.push_back(&squares[at]);
  const Guarded<float> points((side + 2) * (side + 2) * channels);
  transform({side, places.data(), {points.data(), channels}, channels});
  return points;
}

/// `tile` comes with its sizes and its clamp set. Each channel is convolved on its own.
void check_tile(Isa isa, micro::WinogradTile<float> tile, bool has_addend, Random& random) {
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
      points_of(transform_of(micro::winograd_filter_table<float>()), filter, tile.side, channels);
  std::ranges::transform(
      points,
      points_of(transform_of(micro::winograd_patch_table<float>()), patch, tile.side, channels),
      points.begin(), std::multiplies());
  tile.points = {points.data(), channels};
  tile.bias = bias.data();
  tile.addend = {has_addend ? addend.data() : nullptr, columns * channels, channels};
  tile.dst = {dst.data(), columns * channels, channels};
  transform_of(micro::winograd_output_table<float>())(tile);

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
  for_each_usable(micro::winograd_output_table<float>(), [&](const auto& kernel) {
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

/// `tile` comes with its sizes and its clamp set.
void check_integer_tile(const micro::Row<micro::WinogradTransform<std::uint8_t>>& patch_kernel,
                        micro::WinogradTile<std::uint8_t> tile, Random& random) {
  const Index channels = tile.channels;
  const Index reach = tile.side + 2;
  const Index count = reach * reach * channels;
  const auto places_in = [&]<class T>(const T* data, Index places) {
    std::vector<const T*> pointers;
    for (Index place = 0; place < places; ++place) pointers.push_back(data + (place * channels));
    return pointers;
  };
  const Guarded<std::int16_t> filter(9 * channels);
  for (std::int16_t& weight : filter)
    weight = random.among<Index>({-255, 255, random.between(-255, 255)});
  const Tensor patch = random_tensor({{count}, patch_kernel.type}, random);
  const Guarded<std::int16_t> filter_points(count);
  const Guarded<std::int16_t> patch_points(count);
  micro::select(micro::winograd_filter_table<std::int16_t>(), patch_kernel.isa)
      .function({tile.side,
                 places_in(filter.data(), 9).data(),
                 {filter_points.data(), channels},
                 channels});
  patch_kernel.function({tile.side,
                         places_in(data_of<std::uint8_t>(patch), reach * reach).data(),
                         {patch_points.data(), channels},
                         channels});

  // As if 50 channels were alike, so that the points' sums wrap.
  constexpr std::uint32_t repeats = 50;
  const Guarded<std::int32_t> points(count);
  for (Index i = 0; i < count; ++i)
    points[i] = static_cast<std::int32_t>(repeats * (filter_points[i] * patch_points[i]));
  const Guarded<std::int32_t> bias(channels);
  for (std::int32_t& term : bias) term = static_cast<std::int32_t>(random.between(-99999, 99999));
  const Guarded scales(random.reals(channels, 1e-6F, 2e-5F));
  const auto [rows, columns] = tile.extent;
  const Tensor dst = guarded_tensor({{rows, columns, channels}, DataType::QASYMM8});
  tile.points = {points.data(), channels};
  tile.bias = bias.data();
  tile.scales = scales.data();
  tile.dst = {data_of<std::uint8_t>(dst), columns * channels, channels};
  micro::select(micro::winograd_output_table<std::uint8_t>(), patch_kernel.isa).function(tile);

  const std::vector<double> pixels = stored_values(patch);
  std::vector<double> expected;
  for_each_position(dst.shape(), [&](const Dims& at) {
    double sum = bias[at[2]];
    for (Index tap = 0; tap < 9; ++tap) {
      const Index pixel = ((at[0] + (tap / 3)) * reach) + at[1] + (tap % 3);
      sum += repeats * pixels[(pixel * channels) + at[2]] * filter[(tap * channels) + at[2]];
    }
    const float steps = std::nearbyint(static_cast<float>(sum) * scales[at[2]]);
    expected.push_back(std::clamp(steps + static_cast<float>(tile.zero_point), tile.min, tile.max));
  });
  ASSERT_EQ(stored_values(dst), expected);
}

TEST(WinogradMicrokernels, IntegersAreExactAtEveryTail) {
  Random random;
  for_each_usable(micro::winograd_patch_table<std::uint8_t>(), [&](const auto& kernel) {
    for (Index trial = 0; trial < 2 * 67; ++trial) {
      SCOPED_TRACE(trial);
      const Index side = trial % 2 == 0 ? 2 : 4;
      check_integer_tile(kernel,
                         {.side = side,
                          .extent = {random.between(1, side), random.between(1, side)},
                          .channels = 1 + (trial / 2),
                          .min = random.among({0.0F, 90.0F}),
                          .max = 255,
                          .zero_point = 101},
                         random);
    }
  });
}

}  // namespace
}  // namespace muntin::test
