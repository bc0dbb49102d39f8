#include "microkernels/quantized/quantized.hpp"

#include <cmath>

#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

void map(micro::MapQuantized function, const Tensor& src, const Tensor& dst,
         const Quantization& quantization, const std::uint8_t* table = nullptr) {
  function({{src.data(), src.info().strides()[0]},
            {dst.data(), dst.info().strides()[0]},
            {src.shape()[0], src.shape()[1]},
            quantization.scale(),
            quantization.zero_point(),
            table});
}

/// Calls `check(function, info)` for quantized values in rows of every length up to several
/// vectors.
template <class Table, class Check>
void at_every_tail(const Table& table, Random& random, const Check& check) {
  for_each_usable(table, [&](const auto& kernel) {
    for (Index columns = 1; columns <= 70; ++columns) {
      const TensorInfo info({3, columns}, kernel.type, random_quantization(kernel.type, random));
      check(kernel.function, with_random_gaps(info, random));
    }
  });
}

double saturated(float steps, const TensorInfo& info) {
  const double least = info.type() == DataType::QASYMM8 ? 0 : -128;
  return std::clamp<double>(std::nearbyint(steps) + info.quantization().zero_point(), least,
                            least + 255);
}

TEST(QuantizedMicrokernels, QuantizeByOneDivisionAndRoundHalfToEven) {
  Random random;
  at_every_tail(micro::quantize_table(), random, [&](auto function, const TensorInfo& info) {
    const float scale = info.quantization().scale();
    const Tensor reals = random_tensor({info.shape(), DataType::F32}, random, 300 * scale);
    const Tensor quantized_values = guarded_tensor(info);
    map(function, reals, quantized_values, info.quantization());
    std::vector<double> expected;
    for (const float real : reals.values<float>())
      expected.push_back(saturated(real / scale, info));
    ASSERT_EQ(stored_values(quantized_values), expected);
  });
}

TEST(QuantizedMicrokernels, QuantizeAsADivisionDoesBesideEveryTie) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  Random random;
  for_each_usable(micro::quantize_table(), [&](const auto& kernel) {
    for (int trial = 0; trial < 300; ++trial) {
      const float mantissa = trial % 10 == 0 ? std::nextafter(2.0F, 0.0F) : random.real(1, 2);
      const float scale = std::ldexp(mantissa, static_cast<int>(random.between(-70, 70)));
      std::vector<float> reals{infinity, -infinity, 3e38F, -3e38F, 1e-30F, std::nanf("")};
      for (int step = -256; step < 256; ++step) {
        const float tie = (static_cast<float>(step) + 0.5F) * scale;
        reals.insert(reals.end(),
                     {std::nextafter(tie, -infinity), tie, std::nextafter(tie, infinity)});
      }
      const TensorInfo info({1, std::ssize(reals)}, kernel.type,
                            {scale, random_quantization(kernel.type, random).zero_point()});
      const Tensor quantized_values = guarded_tensor(info);
      map(kernel.function, make_tensor<float>(info.shape(), reals), quantized_values,
          info.quantization());
      std::vector<double> expected;
      for (const float real : reals)
        expected.push_back(saturated(std::isnan(real) ? 0 : real / scale, info));
      ASSERT_EQ(stored_values(quantized_values), expected) << scale;
    }
  });
}

TEST(QuantizedMicrokernels, DequantizeWithOneRounding) {
  Random random;
  at_every_tail(micro::dequantize_table(), random, [&](auto function, const TensorInfo& info) {
    const Tensor quantized_values = random_tensor(info, random);
    const Tensor reals = guarded_tensor({info.shape(), DataType::F32});
    map(function, quantized_values, reals, info.quantization());
    std::vector<double> expected = real_values(quantized_values);
    for (double& real : expected) real = static_cast<float>(real);
    ASSERT_EQ(stored_values(reals), expected);
  });
}

TEST(QuantizedMicrokernels, LookEachByteUp) {
  Random random;
  const Guarded<std::uint8_t> complements(256);
  for (int byte = 0; byte < 256; ++byte) complements[byte] = 255 - byte;
  at_every_tail(micro::lookup_table(), random, [&](auto function, const TensorInfo& info) {
    const Tensor quantized_values = random_tensor(info, random);
    const Tensor results = guarded_tensor(info);
    map(function, quantized_values, results, {}, complements.data());
    std::vector<double> expected = stored_values(quantized_values);
    for (double& quantized_value : expected)
      quantized_value = (info.type() == DataType::QASYMM8 ? 255 : -1) - quantized_value;
    ASSERT_EQ(stored_values(results), expected);
  });
}

TEST(QuantizedMicrokernels, BlendPixelsExactly) {
  Random random;
  for (const bool sums : {true, false}) {
    const auto table = sums ? micro::quantized_sum_table() : micro::quantized_max_table();
    at_every_tail(table, random, [&](auto function, const TensorInfo& info) {
      // Three rows of two pixels. The first result takes both, and the second only the last.
      const Index channels = info.shape()[1];
      const Tensor quantized_values = random_tensor({{3, 2, channels}, info.type()}, random);
      const Tensor pixels = guarded_tensor({{2, channels}, info.type()});
      const Guarded<std::int32_t> line(2 * channels);
      const std::array<micro::BlendTap, 3> rows{{{0, 1}, {2 * channels, 2}, {4 * channels, 1}}};
      const std::array<micro::BlendTap, 3> columns{{{0, 3}, {channels, 1}, {channels, 1}}};
      const std::array<Index, 2> ends{2, 3};
      const std::array scales{1 / 16.0F, 1 / 4.0F};
      function({quantized_values.data(),
                rows,
                {line.data(), line.size()},
                columns.data(),
                ends,
                channels,
                pixels.data(),
                scales.data(),
                5,
                info.quantization().zero_point()});
      const std::vector<double> all = stored_values(quantized_values);
      const auto down = [&](Index i) {
        const std::array x{all[i], all[(2 * channels) + i], all[(4 * channels) + i]};
        return sums ? ((x[0] + (2 * x[1]) + x[2]) / 4) - 5 : std::ranges::max(x);
      };
      std::vector<double> expected(2 * channels);
      for (Index c = 0; c < channels; ++c) {
        const double left = down(c);
        const double right = down(channels + c);
        expected[c] = sums ? saturated(((3 * left) + right) / 4, info) : std::max(left, right);
        expected[channels + c] = sums ? saturated(right, info) : right;
      }
      ASSERT_EQ(stored_values(pixels), expected);
    });
  }
}

}  // namespace
}  // namespace muntin::test
