#pragma once

#include <gtest/gtest.h>

#include <cmath>

#include "microkernels/byte_results.hpp"
#include "support/guarded.hpp"
#include "support/random.hpp"

namespace muntin::test {

/// Checks that `run(results)` requantizes these sums, and writes nothing between their rows.
template <class Run>
void expect_requantized(micro::Rows<const std::int32_t> sums, micro::Extent extent, Random& random,
                        const Run& run) {
  const Guarded<float> scales(extent.columns);
  for (Index n = 0; n < extent.columns; ++n)
    scales[n] = random.real(-200, 200) / (std::abs(static_cast<float>(sums[0][n])) + 1);
  const auto least = random.among({0, -128});
  const auto within = [&](Index low, Index high) {
    return least + static_cast<std::int32_t>(random.between(low, high));
  };
  const Index stride = extent.columns + random.between(0, 2);
  const Guarded<std::uint8_t> bytes(((extent.rows - 1) * stride) + extent.columns);
  const micro::ByteResults results{
      {bytes.data(), stride}, scales.data(), within(0, 255), within(0, 40), within(200, 255)};
  run(results);
  for (Index i = 0; i < std::ssize(bytes); ++i) {
    const Index m = i / stride;
    const Index n = i % stride;
    const float steps = n < extent.columns ? static_cast<float>(sums[m][n]) * scales[n] : 0;
    const auto value = static_cast<int>(
        std::clamp<double>(std::nearbyint(steps) + results.zero_point, results.min, results.max));
    ASSERT_EQ(bytes[i], n < extent.columns ? value & 0xFF : 0xFF) << m << ", " << n;
  }
}

}  // namespace muntin::test
