#include "kernels/verdict.hpp"

namespace muntin::test {
namespace {

using cpu::GemmInfo;
using cpu::GemmLowpInfo;
using enum DataType;

constexpr auto fixed_point = GemmLowpInfo::OutputStage::FixedPoint;

Status gemm(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c = unset,
            const TensorInfo& dst = unset, const GemmInfo& info = {}) {
  return verdict<cpu::Gemm>(a, b, c, dst, info);
}
Status lowp(const TensorInfo& a, const TensorInfo& b, const TensorInfo& bias = unset,
            const TensorInfo& dst = unset, const GemmLowpInfo& info = {}) {
  return verdict<cpu::GemmLowp>(a, b, bias, dst, info);
}

/// Both are products of 2x3 and 3x4.
Status gemm_with(const GemmInfo& info) {
  return gemm(f32({2, 3}), f32({3, 4}), unset, unset, info);
}
Status lowp_with(const GemmLowpInfo& info, const TensorInfo& dst = qasymm8({2, 4})) {
  return lowp(qasymm8({2, 3}), qasymm8({3, 4}), unset, dst, info);
}

TEST(OperatorValidation, AcceptsExactlyWhatConfigureDoes) {
  expect_agreement_near<cpu::Gemm>(f32({3, 2}), f32({3, 4}), f32({4}), f32({2, 4}),
                                   GemmInfo{.transpose_a = true});
  expect_agreement_near<cpu::GemmLowp>(TensorInfo({2, 3}, QASYMM8, {1, 7}),
                                       info_of(QSYMM8_PER_CHANNEL, {3, 4}), s32({4}),
                                       qasymm8({2, 4}), GemmLowpInfo{});
}

TEST(OperatorValidation, TheTierIsOneOfThisMachines) {
  EXPECT_TRUE(says(gemm_with({.isa = no_such<Isa>}), "there is no tier number 99"));
  EXPECT_TRUE(says(lowp_with({.isa = no_such<Isa>}), "there is no tier number 99"));
  const bool has_avx2 = includes(isas().front(), Isa::Avx2);
  EXPECT_TRUE(has_avx2 || says(gemm_with({.isa = Isa::Avx2}), "cannot run the instruction set"));
}

TEST(GemmValidation, AllTensorsHaveOneFloatType) {
  EXPECT_EQ(gemm(s32({2, 3}), s32({3, 4})),
            Status(ErrorCode::Unsupported, "Gemm: a is S32, but must be one of: F32, F16"));
  EXPECT_TRUE(says(gemm(f32({2, 3}), unset), "b is not set"));
  EXPECT_TRUE(says(gemm(f32({2, 3}), {{3, 4}, F16}), "a is F32, but b is F16"));
  EXPECT_TRUE(says(gemm(f32({2, 3}), f32({3, 4}), {{4}, F16}), "a is F32, but c is F16"));
  EXPECT_TRUE(
      says(gemm(f32({2, 3}), f32({3, 4}), unset, {{2, 4}, F16}), "dst is F16, but must be F32"));
}

TEST(GemmValidation, TheShapesMakeAProduct) {
  EXPECT_TRUE(
      says(gemm(f32({3}), f32({3, 4})), "a must have at least 2 axes, but has the shape 3"));
  EXPECT_TRUE(says(gemm(f32({2, 3}), f32({3})), "b must have at least 2 axes"));
  EXPECT_TRUE(says(gemm(f32({2, 3}), f32({5, 4})), "K is 3 in a, but 5 in b"));
  EXPECT_TRUE(
      says(gemm_with({.transpose_a = true, .transpose_b = true}), "K is 2 in a, but 4 in b"));
  EXPECT_TRUE(says(gemm(f32({5, 2, 3}), f32({6, 3, 4})), "5 and 6 cannot be broadcast together"));
  EXPECT_TRUE(says(gemm(f32({2, 3}), f32({3, 4}), f32({5, 2, 4})),
                   "c has the shape 5x2x4, which does not broadcast to 2x4"));
  EXPECT_TRUE(says(gemm(f32({2, 3}), f32({3, 4}), unset, f32({4, 2})),
                   "dst has the shape 4x2, but must have 2x4"));
  EXPECT_TRUE(
      says(gemm(f32({2, 3}), f32({3, 4}).with_strides({1, 3})), "rows of b must be contiguous"));
}

TEST(GemmValidation, TheSettingsMeanSomething) {
  EXPECT_TRUE(says(gemm_with({.alpha = infinity}), "alpha and beta must be finite, not inf and 1"));
  EXPECT_TRUE(says(gemm_with({.beta = not_a_number}), "must be finite, not 1 and nan"));
  EXPECT_TRUE(says(gemm_with({.activation = {no_such<Activation::Function>}}),
                   "there is no activation number 99"));
}

TEST(GemmLowpValidation, TheOperandsAreQuantized) {
  EXPECT_TRUE(says(
      lowp(info_of(QSYMM8_PER_CHANNEL, {2, 3}), qasymm8({3, 4})),
      "GemmLowp: a is QSYMM8_PER_CHANNEL, but must be one of: QASYMM8, QASYMM8_SIGNED, QSYMM8"));
  EXPECT_TRUE(says(lowp(qasymm8({2, 3}), {{3, 4}, S8}), "b is S8, but must be one of"));
  EXPECT_TRUE(says(lowp({{2, 3}, QSYMM8, {1, 5}}, qasymm8({3, 4})),
                   "a has the zero point 5, but that of QSYMM8 is from 0 to 0"));
  EXPECT_TRUE(says(lowp(qasymm8({2, 3}), qasymm8({5, 4})), "K is 3 in a, but 5 in b"));
  EXPECT_TRUE(says(lowp_with({}, f32({2, 4})),
                   "dst is F32, but must be one of: S32, QASYMM8, QASYMM8_SIGNED"));
  EXPECT_TRUE(says(lowp_with({}, s32({2, 5})), "dst has the shape 2x5, but must have 2x4"));
}

TEST(GemmLowpValidation, PerChannelScalesRunAlongN) {
  const auto with = [](const Quantization& scales, bool transpose_b = false) {
    return lowp(qasymm8({5, 2}), {{2, 2}, QSYMM8_PER_CHANNEL, scales}, unset, unset,
                {.transpose_b = transpose_b});
  };
  const auto per_channel = Quantization::per_channel;
  EXPECT_TRUE(says(with(Quantization(1)), "b is QSYMM8_PER_CHANNEL, but has scale 1"));
  EXPECT_TRUE(says(with(per_channel({1, 2, 3}, 1)),
                   "3 scales along axis 1, which does not fit its shape 2x2"));
  EXPECT_TRUE(says(with(per_channel({1, 2}, 2)), "along axis 2, which does not fit"));
  EXPECT_TRUE(says(with(per_channel({1, 0}, 1)), "b has the scale 0, which is not finite"));
  EXPECT_TRUE(says(with(per_channel({1, 2}, 0)), "along N, which is axis 1, not along axis 0"));
  EXPECT_TRUE(says(with(per_channel({1, 2}, 1), true), "which is axis 0, not along axis 1"));
}

TEST(GemmLowpValidation, TheBiasIsOneS32ForEachColumn) {
  EXPECT_TRUE(says(lowp(qasymm8({2, 3}), qasymm8({3, 4}), f32({4})), "bias is F32, but must be"));
  EXPECT_TRUE(says(lowp(qasymm8({2, 3}), qasymm8({3, 4}), s32({1, 4})),
                   "bias has the shape 1x4, but must have 4"));
}

TEST(GemmLowpValidation, ADepthAtWhichS32CouldOverflowIsRefused) {
  const auto with = [](Index depth, DataType type) {
    return lowp(info_of(type, {1, depth}), info_of(type, {depth, 1}));
  };
  EXPECT_TRUE(with(33025, QASYMM8).ok());
  EXPECT_TRUE(says(with(33026, QASYMM8),
                   "K is 33026, but with these zero points S32 could overflow beyond 33025"));
  EXPECT_TRUE(with(131071, QSYMM8).ok());
  EXPECT_TRUE(says(with(131072, QSYMM8), "beyond 131071"));
}

TEST(GemmLowpValidation, AnOutputStageNeedsAnEightBitResult) {
  const std::vector<GemmLowpInfo> infos{
      {.output_stage = fixed_point}, {.multipliers = {{1, 0}}}, {.min = 0}, {.max = 0}};
  for (const GemmLowpInfo& info : infos) {
    EXPECT_TRUE(says(lowp_with(info, unset), "needs an 8-bit dst, but dst is S32"));
  }
}

TEST(GemmLowpValidation, TheClampLeavesAValue) {
  EXPECT_TRUE(
      says(lowp_with({.min = 7, .max = 6}), "the clamp from 7 to 6 leaves no value of QASYMM8"));
  EXPECT_TRUE(says(lowp_with({.min = -9, .max = -1}), "leaves no value of QASYMM8"));
}

TEST(GemmLowpValidation, MultipliersAreOneOrOneForEachColumnAndInRange) {
  EXPECT_TRUE(says(lowp_with({.multipliers = {{1, 0}}}), "for the FixedPoint output stage only"));
  EXPECT_TRUE(says(lowp_with({fixed_point, {{1, 0}, {1, 0}}}), "2 multipliers for 4 columns"));
  EXPECT_TRUE(says(lowp_with({fixed_point, {{-1, 0}}}), "must not be negative, but one is -1"));
  EXPECT_TRUE(says(lowp_with({fixed_point, {{1, 32}}}), "a shift must be from -31 to 31, not 32"));
  EXPECT_TRUE(says(lowp_with({fixed_point, {{1, -32}}}), "from -31 to 31, not -32"));
}

TEST(GemmLowpValidation, TheFactorFromTheScalesFitsItsStage) {
  const TensorInfo huge({2, 2}, QASYMM8, {1e30F, 0});
  EXPECT_TRUE(says(lowp(huge, huge, unset, qasymm8({2, 2})),
                   "the factor 1e+30 x 1e+30 / 0.5 is not finite"));
  EXPECT_TRUE(says(lowp_with({fixed_point}, {{2, 4}, QASYMM8, {0x1p-32F, 0}}),
                   "below 2^30, not 1073741824"));
  for (const double real : {-1.0, double{not_a_number}}) {
    EXPECT_TRUE(throws([&] { cpu::FixedPointMultiplier::from_real(real); }, "must be at least 0"));
  }
}

}  // namespace
}  // namespace muntin::test
