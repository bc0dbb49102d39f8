#include <algorithm>
#include <cmath>

#include "kernels/gemm_case.hpp"

namespace muntin::test {
namespace {

using cpu::FixedPointMultiplier;
using cpu::GemmLowpInfo;
using Stage = GemmLowpInfo::OutputStage;
using enum DataType;

constexpr std::array a_types{QASYMM8, QASYMM8_SIGNED, QSYMM8};
constexpr std::array b_types{QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL};
constexpr Index s32_min = std::numeric_limits<std::int32_t>::min();
constexpr Index s32_max = std::numeric_limits<std::int32_t>::max();

/// gemmlowp's rule. Its high multiplication rounds a tie up, and its shift away from zero.
double fixed_point_product(Index sum, const FixedPointMultiplier& factor) {
  if (factor.shift < 0) sum = std::clamp(sum * (Index{1} << -factor.shift), s32_min, s32_max);
  const Index high = ((sum * factor.multiplier) + (Index{1} << 30)) >> 31;
  return std::round(std::ldexp(high, -std::max(factor.shift, 0)));
}

/// A sum of column `n` in steps of dst's scale, rounded as the output stage says.
double scaled(std::int32_t sum, Index n, const GemmCase& product, const GemmLowpInfo& info) {
  const std::span<const float> b_scales = product.b.info().quantization().scales();
  const float a = product.a.info().quantization().scale();
  const float b = b_scales[n % b_scales.size()];
  const float dst = product.dst.quantization().scale();
  if (info.output_stage == Stage::Float)
    return std::nearbyint(static_cast<float>(sum) * (a * b / dst));
  return fixed_point_product(sum, info.multipliers.empty()
                                      ? FixedPointMultiplier::from_real(double{a} * b / dst)
                                      : info.multipliers[n % info.multipliers.size()]);
}

Tensor reference(const GemmCase& product, const GemmLowpInfo& info) {
  std::vector<double> results = product.reference(false, info.transpose_b).sums;
  const Index width = product.dst.shape()[-1];
  const std::vector<double> bias =
      product.addend.info().empty() ? std::vector<double>(width) : stored_values(product.addend);
  const double least = std::max(info.min, product.dst.type() == QASYMM8 ? 0 : -128);
  const double most = std::min(info.max, product.dst.type() == QASYMM8 ? 255 : 127);
  const int zero_point = product.dst.quantization().zero_point();
  for (Index i = 0; i < std::ssize(results); ++i) {
    const auto sum = static_cast<std::int32_t>(static_cast<Index>(results[i] + bias[i % width]));
    results[i] = product.dst.type() == S32
                     ? sum
                     : std::clamp(scaled(sum, i % width, product, info) + zero_point, least, most);
  }
  return tensor_of(product.dst, results);
}

Tensor run(const GemmCase& product, const GemmLowpInfo& info, bool prepare = false) {
  return product.run<cpu::GemmLowp>(info, prepare, 1);
}

/// Prepared B and not, on every tier.
void expect_result(const Tensor& expected, const GemmCase& product, GemmLowpInfo info) {
  for (const Isa isa : isas()) {
    info.isa = isa;
    for (const bool prepare : {false, true}) {
      ASSERT_TRUE(same_bits(run(product, info, prepare), expected))
          << text("{} times {}, {}", product.a.info(), product.b.info(), isa);
    }
  }
}

void expect_the_reference(const GemmCase& product, const GemmLowpInfo& info) {
  expect_result(reference(product, info), product, info);
}

/// For A, B and dst.
using Types = std::array<DataType, 3>;

/// With a bias. An 8-bit dst has a scale at which few results saturate.
GemmCase random_gemm(const Types& types, const GemmShapes& shapes, Random& random,
                     bool transpose_b = false) {
  const Index width = shapes.dst[-1];
  const TensorInfo a = random_info(types[0], shapes.a, random);
  TensorInfo b = random_info(types[1], shapes.b, random);
  if (types[1] == QSYMM8_PER_CHANNEL && transpose_b) {
    b = {shapes.b, types[1], Quantization::per_channel(random.reals(width, 0.01F, 0.2F), -2)};
  }
  std::vector<double> bias(width);
  for (double& value : bias) value = random.between(-20000, 20000);
  GemmCase product{random_tensor(a, random), random_tensor(b, random),
                   tensor_of(s32({width}), bias), random_info(types[2], shapes.dst, random)};
  if (types[2] == S32) return product;

  const double largest = std::ranges::max(product.reference(false, transpose_b).magnitudes) + 20000;
  const float scale = a.quantization().scale() * b.quantization().scales()[0] * largest / 200;
  const int zero_point = random.between(-20, 20) + (types[2] == QASYMM8 ? 128 : 0);
  product.dst = with_random_gaps({shapes.dst, types[2], {scale, zero_point}}, random);
  return product;
}

Tensor filled(const TensorInfo& info, double quantized_value) {
  return tensor_of(info, std::vector(info.elements(), quantized_value));
}

/// A product that gives exactly these sums, and whose output stage scales them by `factor`.
GemmCase with_sums(const std::vector<double>& sums, float factor) {
  const Index width = std::ssize(sums);
  return {filled({{1, 1}, QSYMM8, Quantization(factor)}, 0),
          filled({{1, width}, QSYMM8, Quantization(1)}, 0),
          tensor_of(s32({width}), sums),
          {{1, width}, QASYMM8_SIGNED, Quantization(1)}};
}

TEST(GemmLowp, EveryPairOfTypesMatchesTheScalarRules) {
  Random random;
  for (const DataType a : a_types) {
    for (const DataType b : b_types) {
      for (int trial = 0; trial < 24; ++trial) {
        const DataType dst = std::array{S32, QASYMM8, QASYMM8_SIGNED}[trial % 3];
        GemmLowpInfo info{.transpose_b = random.coin()};
        if (dst != S32 && random.coin()) info.output_stage = Stage::FixedPoint;
        if (dst != S32 && random.coin()) std::tie(info.min, info.max) = std::pair(5, 120);
        GemmShapes shapes({random.between(1, 14), random.between(1, 40), random.between(1, 35)},
                          false, info.transpose_b);
        shapes.add_random_batches(random);
        GemmCase product = random_gemm({a, b, dst}, shapes, random, info.transpose_b);
        if (random.coin()) product.addend = {};
        ASSERT_NO_FATAL_FAILURE(expect_the_reference(product, info));
      }
    }
  }
}

TEST(GemmLowp, SizesBeyondOneBlockMatchTheScalarRules) {
  Random random;
  for (const GemmSize& size : large_sizes) {
    const GemmShapes shapes(size, false, false);
    expect_the_reference(random_gemm({QASYMM8, QASYMM8, S32}, shapes, random), {});
    expect_the_reference(
        random_gemm({QASYMM8_SIGNED, QSYMM8_PER_CHANNEL, QASYMM8_SIGNED}, shapes, random),
        {.output_stage = random.among({Stage::Float, Stage::FixedPoint})});
  }
}

TEST(GemmLowp, MoreUnfinishedSumsThanTheScratchHoldsAreExact) {
  Random random;
  const GemmShapes shapes({187, 179, 2051}, false, false);
  expect_the_reference(random_gemm({QASYMM8, QASYMM8, S32}, shapes, random), {});
}

TEST(GemmLowp, SumsOfPairsDoNotSaturate) {
  for (const auto& [quantized_value, sum] : {std::pair(127, 2072640), std::pair(-128, -2088960)}) {
    const GemmCase product{filled(qasymm8({4, 64}), 255),
                           filled(info_of(QSYMM8, {64, 16}), quantized_value),
                           {},
                           unset};
    expect_result(filled(s32({4, 16}), sum), product, {});
  }
}

TEST(GemmLowp, ExtremeCodesAndZeroPointsAreExactAtTheGreatestDepth) {
  constexpr Index depth = 33025;
  struct Extreme {
    DataType type;
    int quantized_value;
    int zero_point;
  };
  constexpr std::array<Extreme, 4> extremes{{{QASYMM8, 255, 0},
                                             {QASYMM8, 0, 255},
                                             {QASYMM8_SIGNED, 127, -128},
                                             {QASYMM8_SIGNED, -128, 127}}};
  for (const Extreme& a : extremes) {
    for (const Extreme& b : extremes) {
      const GemmCase product{filled({{1, depth}, a.type, {1, a.zero_point}}, a.quantized_value),
                             filled({{depth, 1}, b.type, {1, b.zero_point}}, b.quantized_value),
                             {},
                             unset};
      const Index sum =
          depth * (a.quantized_value - a.zero_point) * (b.quantized_value - b.zero_point);
      expect_result(filled(s32({1, 1}), sum), product, {});
    }
  }
}

TEST(GemmLowp, TheBiasWraps) {
  const GemmCase product{filled(qasymm8({1, 1}), 1), filled(qasymm8({1, 1}), 1),
                         filled(s32({1}), s32_max), unset};
  expect_result(filled(s32({1, 1}), s32_min), product, {});
}

TEST(GemmLowp, WithNoDepthTheSumsAreTheBias) {
  Random random;
  for (const DataType dst : {S32, QASYMM8}) {
    expect_the_reference(random_gemm({QASYMM8, QASYMM8, dst}, {{5, 19, 0}, false, false}, random),
                         {});
  }
}

TEST(GemmLowp, EachChannelHasItsOwnScale) {
  Random random;
  for (const Index channels : {1, 3, 17}) {
    const GemmCase product = random_gemm({QASYMM8, QSYMM8_PER_CHANNEL, QASYMM8},
                                         {{9, channels, 27}, false, false}, random);
    expect_the_reference(product, {.output_stage = Stage::Float});
    expect_the_reference(product, {.output_stage = Stage::FixedPoint});
  }
}

TEST(GemmLowp, EachStageRoundsTiesItsOwnWay) {
  const GemmCase product =
      with_sums({-8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8}, 0.25F);
  expect_result(tensor_of(product.dst, {-2, -2, -2, -1, -1, -1, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 2}),
                product, {.output_stage = Stage::Float});
  // It rounds twice: 1 becomes 0.5, then 1, then 0.5 and 1 again.
  expect_result(tensor_of(product.dst, {-2, -2, -2, -1, -1, -1, -1, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2}),
                product, {.output_stage = Stage::FixedPoint});
}

TEST(GemmLowp, BothStagesSaturateSumsThatAreFarOutOfRange) {
  for (const float factor : {1.0F, 3.0F, 0x1p20F}) {
    const GemmCase product = with_sums({s32_min, -70000, -129, 0, 128, 70000, s32_max}, factor);
    for (const Stage stage : {Stage::Float, Stage::FixedPoint}) {
      expect_result(tensor_of(product.dst, {-128, -128, -128, 0, 127, 127, 127}), product,
                    {.output_stage = stage});
    }
  }
}

TEST(GemmLowp, GivenMultipliersWorkAtEveryShift) {
  Random random;
  for (int shift = -31; shift <= 31; ++shift) {
    std::vector<double> sums{s32_min, s32_max, -1, 0, 1};
    const Index limit = std::min(Index{200} << std::max(shift, 0), s32_max);
    while (sums.size() < 37) sums.push_back(random.between(-limit, limit));
    GemmCase product = with_sums(sums, 1);
    product.dst = {product.dst.shape(), QASYMM8, {1, 128}};

    GemmLowpInfo info{.output_stage = Stage::FixedPoint, .multipliers = {{1 << 30, shift}}};
    expect_the_reference(product, info);
    while (info.multipliers.size() < sums.size()) {
      // A left shift needs a small multiplier if the result is not to saturate.
      const Index most = s32_max >> std::max(-shift - 1, 0);
      const Index multiplier = random.among<Index>({0, s32_max, most, random.between(0, most)});
      info.multipliers.push_back({static_cast<std::int32_t>(multiplier), shift});
    }
    expect_the_reference(product, info);
  }
}

TEST(GemmLowp, TheNumberOfThreadsChangesNoByte) {
  Random random;
  for (const GemmSize& size : threaded_sizes) {
    const DataType dst = size.m == 1 ? S32 : QASYMM8;
    const GemmCase product =
        random_gemm({QASYMM8, QASYMM8_SIGNED, dst}, {size, false, false}, random);
    const Tensor expected = reference(product, {});
    for (const Isa isa : isas()) {
      for (const int threads : {1, 2, 3, 7}) {
        ASSERT_TRUE(same_bits(
            product.run<cpu::GemmLowp>(GemmLowpInfo{.isa = isa}, threads == 3, threads), expected));
      }
    }
  }
}

TEST(FixedPointMultiplier, FromRealGivesTheNearestWithAFullMultiplier) {
  const auto from_real = FixedPointMultiplier::from_real;
  EXPECT_EQ(from_real(0.5), (FixedPointMultiplier{1 << 30, 0}));
  EXPECT_EQ(from_real(0.1), (FixedPointMultiplier{1717986918, 3}));
  EXPECT_EQ(from_real(3), (FixedPointMultiplier{3 << 29, -2}));
  EXPECT_EQ(from_real(1 - 0x1p-40), (FixedPointMultiplier{1 << 30, -1}));
  EXPECT_EQ(from_real(0x1p-32), (FixedPointMultiplier{1 << 30, 31}));
  EXPECT_EQ(from_real(0x1p-33).multiplier, 0);
  EXPECT_EQ(from_real(0).multiplier, 0);
}

}  // namespace
}  // namespace muntin::test
