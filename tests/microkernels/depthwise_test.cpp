#include "microkernels/depthwise/depthwise.hpp"

#include <cmath>

#include "core/shape_math.hpp"
#include "microkernels/depthwise/dots.hpp"
#include "support/byte_results.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

/// `row` comes with its sizes set.
void check_row(micro::Depthwise<float> function, micro::DepthwiseRow<float> row, Random& random) {
  const Index channels = row.channels;
  const Index taps = row.kernel_height * row.kernel_width;
  const Index span = ((row.width - 1) * row.stride) + ((row.kernel_width - 1) * row.dilation) + 1;
  const Guarded image(random.reals(row.kernel_height * span * channels));
  const Guarded<const float*> pixels(row.kernel_height * span);
  for (Index i = 0; i < std::ssize(pixels); ++i) pixels[i] = &image[i * channels];
  const Guarded weights(random.reals(taps * channels));
  const Guarded bias(random.reals(channels));
  const Guarded<float> dst((row.width * (channels + 1)) - 1);
  row.pixels = {pixels.data(), span};
  row.weights = weights.data();
  row.bias = bias.data();
  row.dst = {dst.data(), channels + 1};
  function(row);

  for (Index x = 0; x < row.width; ++x) {
    ASSERT_TRUE(x == 0 || std::isnan(row.dst[x][-1])) << "it wrote between pixels";
    for (Index c = 0; c < channels; ++c) {
      double sum = bias[c];
      double magnitude = 1;
      for (Index tap = 0; tap < taps; ++tap) {
        const Index column = (x * row.stride) + (tap % row.kernel_width * row.dilation);
        const double term =
            double{row.pixels[tap / row.kernel_width][column][c]} * weights[(tap * channels) + c];
        sum += term;
        magnitude += std::abs(term);
      }
      ASSERT_TRUE(is_within(static_cast<double>(taps + 1) * unit_roundoff * magnitude,
                            row.dst[x][c], std::clamp<double>(sum, row.min, row.max)));
    }
  }
}

TEST(DepthwiseMicrokernel, MatchesFloat64AtEveryWidthAndTail) {
  Random random;
  for_each_usable(micro::depthwise_table(), [&](const auto& kernel) {
    for (Index trial = 0; trial < 6 * 3 * 35 * 2; ++trial) {
      SCOPED_TRACE(trial);
      check_row(kernel.function,
                {.width = random.between(1, 20),
                 .channels = 1 + (trial / 18 % 35),
                 .kernel_height = random.between(1, 5),
                 .kernel_width = 1 + (trial % 6),
                 .stride = 1 + (trial / 6 % 3),
                 .dilation = random.among<Index>({1, 1, 1, 2}),
                 .min = random.among({-infinity, 0.0F}),
                 .max = random.among({infinity, 1.5F})},
                random);
    }
  });
}

/// `row` comes with its sizes set.
void check_quantized(const micro::Row<micro::Depthwise<std::uint8_t>>& kernel,
                     micro::DepthwiseRow<std::uint8_t> row, Random& random) {
  const Index channels = row.channels;
  const Index taps = row.kernel_height * row.kernel_width;
  const Index span = ((row.width - 1) * row.stride) + row.kernel_width;
  const Tensor image = random_tensor({{row.kernel_height * span, channels}, kernel.type}, random);
  const Guarded<const std::uint8_t*> pixels(row.kernel_height * span);
  for (Index i = 0; i < std::ssize(pixels); ++i)
    pixels[i] = data_of<std::uint8_t>(image) + (i * channels);
  const Guarded<float> weights(taps * channels);
  for (float& weight : weights) weight = static_cast<float>(random.between(-255, 255));
  const Guarded scales(random.reals(channels, 1e-4F, 1e-3F));
  std::vector<std::int32_t> bias(channels);
  const Guarded<float> bias_parts(2 * channels);
  for (Index c = 0; c < channels; ++c) {
    const Index reach = random.among<Index>({1 << 10, 1 << 30});  // F32 cannot hold the second.
    bias[c] = static_cast<std::int32_t>(random.between(-reach, reach));
    if (reach > 1 << 10) scales[c] *= 1e-4F;
    bias_parts[c] = micro::split_bias(bias[c])[0];
    bias_parts[channels + c] = micro::split_bias(bias[c])[1];
  }
  const Tensor dst = guarded_tensor({{row.width, channels}, kernel.type});
  row.pixels = {pixels.data(), span};
  row.weights = weights.data();
  row.bias = bias_parts.data();
  row.scales = scales.data();
  row.dst = {data_of<std::uint8_t>(dst), channels};
  kernel.function(row);

  const std::vector<double> quantized_values = stored_values(image);
  std::vector<double> expected;
  for_each_position(dst.shape(), [&](const Dims& at) {
    double sum = bias[at[1]];
    for (Index tap = 0; tap < taps; ++tap) {
      const Index pixel =
          (tap / row.kernel_width * span) + (at[0] * row.stride) + (tap % row.kernel_width);
      sum += quantized_values[(pixel * channels) + at[1]] * weights[(tap * channels) + at[1]];
    }
    const float steps = std::nearbyint(static_cast<float>(sum) * scales[at[1]]);
    expected.push_back(std::clamp(steps + static_cast<float>(row.zero_point), row.min, row.max));
  });
  ASSERT_EQ(stored_values(dst), expected);
}

TEST(DepthwiseMicrokernel, GivesExactValuesAtEveryWidthAndTail) {
  Random random;
  for_each_usable(micro::quantized_depthwise_table(), [&](const auto& kernel) {
    const float least = kernel.type == DataType::QASYMM8 ? 0 : -128;
    for (Index trial = 0; trial < 3 * 2 * 35; ++trial) {
      SCOPED_TRACE(trial);
      check_quantized(kernel,
                      {.width = random.between(1, 20),
                       .channels = 1 + (trial / 6),
                       .kernel_height = random.between(1, 3),
                       .kernel_width = 2 + (trial % 3),
                       .stride = 1 + (trial / 3 % 2),
                       .min = least + random.among({0.0F, 90.0F}),
                       .max = least + 255,
                       .zero_point = static_cast<std::int32_t>(least) + 101},
                      random);
    }
  });
}

TEST(DepthwiseMicrokernel, InterleavesAnyNumberOfChannels) {
  Random random;
  for_each_usable(micro::quad_table(), [&](const auto& kernel) {
    for (Index channels = 1; channels <= 130; ++channels) {
      const Tensor image = random_tensor({{5, channels}, DataType::U8}, random);
      const auto* bytes = data_of<std::uint8_t>(image);
      std::array<const std::uint8_t*, 5> pixels;
      for (Index x = 0; x < 5; ++x) pixels[x] = bytes + (x * channels);
      const Guarded<std::int32_t> quads(2 * channels);
      kernel.function({{&pixels[0], &pixels[1], &pixels[2], &pixels[3]},
                       {quads.data(), channels},
                       {2, channels},
                       0x80});
      for (Index i = 0; i < 4 * std::ssize(quads); ++i) {
        ASSERT_EQ((quads[i / 4] >> (8 * (i % 4))) & 0xFF,
                  bytes[(i % 4 * channels) + (i / 4)] ^ 0x80)
            << channels;
      }
    }
  });
}

TEST(DotMicrokernels, AreExactAtEveryWidth) {
  if (micro::select_dots(isas().back()) == nullptr && micro::select_dots(isas().front()) == nullptr)
    GTEST_SKIP() << "no dot products";
  Random random;
  for_each_usable(micro::dot_table(), [&](const micro::DotMicrokernel& kernel) {
    for (Index width = 1; width <= 20; ++width) {
      const Index channels = kernel.lanes * random.between(1, 3);
      const std::vector<Index> offsets{0, channels, 3 * channels};
      const Tensor quads = random_tensor({{(2 * width) + 2, channels, 4}, kernel.source}, random);
      const Tensor weights = random_tensor({{3, channels, 4}, DataType::S8}, random);
      const Tensor bias = random_tensor({{channels}, DataType::S32}, random);
      const Guarded<std::int32_t> sums(width * channels);
      micro::QuadRow row{{data_of<std::int32_t>(quads), 2 * channels},
                         offsets,
                         {data_of<std::int32_t>(weights), channels},
                         data_of<std::int32_t>(bias),
                         {sums.data(), channels},
                         {width, channels}};
      kernel.function(row);
      const std::vector<double> a = stored_values(quads);
      const std::vector<double> b = stored_values(weights);
      for (Index i = 0; i < std::ssize(sums); ++i) {
        const Index c = i % channels;
        Index sum = data_of<std::int32_t>(bias)[c];
        for (Index k = 0; k < 12; ++k) {
          sum += static_cast<Index>(a[(4 * ((2 * (i - c)) + offsets[k / 4] + c)) + (k % 4)] *
                                    b[(4 * ((k / 4 * channels) + c)) + (k % 4)]);
        }
        ASSERT_EQ(sums[i], static_cast<std::int32_t>(sum)) << width;
      }
      if (!kernel.requantizes) continue;
      row.extent.columns -= random.between(0, kernel.lanes - 1);
      expect_requantized(row.sums, row.extent, random, [&](const micro::ByteResults& bytes) {
        row.bytes = bytes;
        kernel.function(row);
      });
    }
  });
}

}  // namespace
}  // namespace muntin::test
