#include "kernels/verdict.hpp"

namespace muntin::test {
namespace {

using enum DataType;
using ReductionInfo = cpu::GemmLowpReductionKernelInfo;

Status add(const TensorInfo& a, const TensorInfo& b, const TensorInfo& dst = unset) {
  return verdict<cpu::ArithmeticKernel>(ArithmeticOperation::Add, a, b, dst);
}
Status row_max(const TensorInfo& src, const TensorInfo& max = unset) {
  return verdict<cpu::Logits1DMaxKernel>(src, max);
}
template <bool IsLog = false>
Status softmax(const TensorInfo& src, const TensorInfo& max, const TensorInfo& dst = unset,
               float beta = 1, const TensorInfo& tmp = unset) {
  return verdict<cpu::Logits1DSoftmaxKernel<IsLog>>(src, max, dst, beta, tmp);
}
constexpr auto row_sums =
    verdict<cpu::GemmLowpMatrixAReductionKernel, TensorInfo, TensorInfo, ReductionInfo>;
constexpr auto column_sums =
    verdict<cpu::GemmLowpMatrixBReductionKernel, TensorInfo, TensorInfo, ReductionInfo>;
constexpr auto interleave = verdict<cpu::GemmInterleave4x4Kernel, TensorInfo, TensorInfo>;
constexpr auto transpose = verdict<cpu::GemmTranspose1xWKernel, TensorInfo, TensorInfo>;

TEST(KernelValidation, AcceptsExactlyWhatConfigureDoes) {
  const TensorInfo quantized_values = qasymm8({3, 4});
  expect_agreement_near<cpu::ArithmeticKernel>(ArithmeticOperation::Div, quantized_values,
                                               qasymm8({4}), quantized_values);
  expect_agreement_near<cpu::Logits1DMaxKernel>(quantized_values, qasymm8({3, 1}));
  expect_agreement_near<cpu::Logits1DSoftmaxKernel<false>>(f32({3, 4}), f32({3, 1}), f32({3, 4}),
                                                           1.0F, f32({3, 4}));
  expect_agreement_near<cpu::Logits1DSoftmaxKernel<true>>(
      quantized_values, qasymm8({3, 1}), TensorInfo({3, 4}, QASYMM8, {0.0625F, 255}), 2.0F,
      f32({3, 4}));
  expect_agreement_near<cpu::GemmLowpMatrixAReductionKernel>(quantized_values, s32({3}),
                                                             ReductionInfo{3});
  expect_agreement_near<cpu::GemmLowpMatrixBReductionKernel>(qasymm8({1, 32}), s32({3}),
                                                             ReductionInfo{2, true});
  expect_agreement_near<cpu::GemmInterleave4x4Kernel>(quantized_values, qasymm8({1, 16}));
  expect_agreement_near<cpu::GemmTranspose1xWKernel>(f32({3, 5}), f32({2, 12}));
}

TEST(KernelValidation, ASourceIsSetAndHasContiguousRows) {
  EXPECT_EQ(add(unset, f32({4})),
            Status(ErrorCode::InvalidArgument, "ArithmeticKernel: src0 is not set"));
  EXPECT_TRUE(says(add(f32({4}), unset), "src1 is not set"));
  EXPECT_TRUE(says(add(f32({4}).with_strides({2}), f32({4})),
                   "the rows of src0 must be contiguous, but its stride along X is 2"));
}

TEST(KernelValidation, AQuantizationSuitsItsType) {
  const auto with = [](DataType type, const Quantization& quantization) {
    return add({{2}, type, quantization}, info_of(type, {2}));
  };
  EXPECT_TRUE(says(with(QASYMM8, {}), "src0 is QASYMM8, but has no quantization"));
  EXPECT_TRUE(says(with(QASYMM8, Quantization::per_channel({1, 2}, 0)),
                   "src0 is QASYMM8, but has 2 scales along axis 0"));
  for (const float scale : {0.0F, -1.0F, infinity, not_a_number}) {
    EXPECT_TRUE(says(with(QASYMM8, {scale, 1}), "which is not finite and positive"));
  }
  EXPECT_TRUE(says(with(QASYMM8, {1, -1}), "zero point -1, but that of QASYMM8 is from 0 to 255"));
  EXPECT_TRUE(says(with(QASYMM8_SIGNED, {1, 128}), "QASYMM8_SIGNED is from -128 to 127"));
}

TEST(KernelValidation, APresetResultIsWhatTheKernelGives) {
  const TensorInfo src = f32({3, 4});
  EXPECT_TRUE(says(add(src, src, f32({4, 3})), "dst has the shape 4x3, but must have 3x4"));
  EXPECT_TRUE(says(add(src, src, f32({0})), "dst has the shape 0, but must have 3x4"));
  EXPECT_TRUE(says(add(src, src, s32({3, 4})), "dst is S32, but must be F32"));
  EXPECT_TRUE(says(add(src, src, src.with_strides({1, 3})), "the rows of dst must be contiguous"));
  EXPECT_TRUE(says(add(src, src, src.with_strides({3, 1})),
                   "the strides [3, 1] make elements of dst overlap"));
  EXPECT_TRUE(says(add(qasymm8({4}), qasymm8({4}), {{4}, QASYMM8}), "dst is QASYMM8, but has no"));
}

TEST(KernelValidation, ARefusedConfigureKeepsTheLastOne) {
  cpu::ArithmeticKernel kernel;
  TensorInfo dst;
  kernel.configure(ArithmeticOperation::Add, f32({4}), f32({4}), dst);
  const std::string name = kernel.name();
  EXPECT_THROW(kernel.configure(ArithmeticOperation::Mul, f32({5}), f32({5}), dst), Error);
  EXPECT_EQ(kernel.name(), name);
  EXPECT_EQ(kernel.window(), Window({4}));
}

TEST(ArithmeticValidation, InputsHaveOneTypeThatTheOperationTakes) {
  EXPECT_EQ(add({{4}, U8}, {{4}, U8}), Status(ErrorCode::Unsupported,
                                              "ArithmeticKernel: src0 is U8, but must be one of: "
                                              "F32, F16, S32, S16, QASYMM8, QASYMM8_SIGNED"));
  EXPECT_TRUE(says(add(f32({4}), s32({4})), "src0 is F32, but src1 is S32"));
  const auto with = [](ArithmeticOperation operation) {
    return verdict<cpu::ArithmeticKernel>(operation, s32({4}), s32({4}), unset);
  };
  EXPECT_TRUE(says(with(ArithmeticOperation::Power), "Power takes F32 or F16, not S32"));
  EXPECT_TRUE(says(with(no_such<ArithmeticOperation>), "there is no operation number 99"));
}

TEST(ArithmeticValidation, ShapesBroadcast) {
  EXPECT_TRUE(
      says(add(f32({2, 3}), f32({2})), "the shapes 2x3 and 2 cannot be broadcast together"));
}

TEST(SoftmaxValidation, TheSourceHasRowsOfFloatsOrAsymmetricIntegers) {
  EXPECT_TRUE(
      says(row_max(s32({4})),
           "Logits1DMaxKernel: src is S32, but must be one of: F32, F16, QASYMM8, QASYMM8_SIGNED"));
  EXPECT_TRUE(says(row_max(f32({})), "at least one element along X, but has the shape scalar"));
  EXPECT_TRUE(says(softmax(f32({3, 0}), f32({3, 1})),
                   "Logits1DSoftmaxKernel: src needs at least one element along X"));
}

TEST(SoftmaxValidation, MaxIsTheSourceWithOneColumn) {
  const TensorInfo src = qasymm8({3, 4});
  const std::vector<std::pair<TensorInfo, std::string_view>> faults{
      {qasymm8({3}), "max has the shape 3, but must have 3x1"},
      {f32({3, 1}), "max is F32, but must be QASYMM8"},
      {{{3, 1}, QASYMM8, {0.5F, 1}},
       "max has scale 0.5, zero point 1, but must have scale 0.5, zero point 0"}};
  for (const auto& [max, words] : faults) {
    EXPECT_TRUE(says(row_max(src, max), words));
    EXPECT_TRUE(says(softmax(src, max), words));
  }
  EXPECT_TRUE(says(softmax(src, unset), "max is not set"));
}

TEST(SoftmaxValidation, BetaIsFiniteAndPositive) {
  for (const float beta : {0.0F, -1.0F, infinity, not_a_number}) {
    EXPECT_TRUE(says(softmax(f32({4}), f32({1}), unset, beta),
                     text("beta must be finite and positive, not {}", beta)));
  }
}

TEST(SoftmaxValidation, AQuantizedResultHasTheFixedParameters) {
  const TensorInfo probabilities({4}, QASYMM8, {1.0F / 256, 0});
  EXPECT_TRUE(softmax(qasymm8({4}), qasymm8({1}), probabilities).ok());
  EXPECT_TRUE(
      says(softmax(qasymm8({4}), qasymm8({1}), qasymm8({4})),
           "dst has scale 0.5, zero point 0, but must have scale 0.00390625, zero point 0"));
  EXPECT_TRUE(says(softmax<true>(qasymm8({4}), qasymm8({1}), probabilities),
                   "but must have scale 0.0625, zero point 255"));
}

TEST(SoftmaxValidation, TheResultAndTheScratchHaveTheSourcesShape) {
  const TensorInfo src({4}, F16);
  const TensorInfo max({1}, F16);
  EXPECT_TRUE(says(softmax(src, max, {{5}, F16}), "dst has the shape 5, but must have 4"));
  EXPECT_TRUE(says(softmax(src, max, f32({4})), "dst is F32, but must be F16"));
  EXPECT_TRUE(says(softmax(src, max, unset, 1, f32({5})), "tmp has the shape 5, but must have 4"));
  EXPECT_TRUE(says(softmax(src, max, unset, 1, src), "tmp is F16, but must be F32"));
}

TEST(ReductionValidation, QuantizedMatricesGiveS32) {
  EXPECT_TRUE(says(row_sums(f32({3, 5}), unset, {}),
                   "GemmLowpMatrixAReductionKernel: src is F32, but must be one of: "
                   "QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL"));
  EXPECT_TRUE(
      says(column_sums(qasymm8({5}), unset, {}),
           "GemmLowpMatrixBReductionKernel: src must have at least 2 axes, but has the shape 5"));
  EXPECT_TRUE(says(row_sums(qasymm8({3, 5}), f32({3}), {}), "dst is F32, but must be S32"));
  EXPECT_TRUE(says(row_sums(qasymm8({3, 5}), s32({5}), {}), "the shape 5, but must have 3"));
  EXPECT_TRUE(says(column_sums(qasymm8({3, 5}), s32({3}), {}), "the shape 3, but must have 5"));
  EXPECT_TRUE(row_sums({{3, 5}, QASYMM8}, unset, {}).ok()) << "raw values need no quantization";
}

TEST(ReductionValidation, KIsWithinTheMatrix) {
  const TensorInfo src = qasymm8({3, 8});
  EXPECT_TRUE(says(row_sums(src, unset, {.k = 9}), "k is 9, but src has 8 values along K"));
  EXPECT_TRUE(says(row_sums(src, unset, {.k = -1}), "k is -1, but src has 8 values along K"));
  EXPECT_TRUE(says(column_sums(src, unset, {.k = 4}), "k is 4, but src has 3 values along K"));
  EXPECT_TRUE(says(row_sums(src, s32({12}), {.k = 3, .is_reshaped = true}), "src has 2 values"));
}

TEST(ReductionValidation, AReshapedSourceIsThePanelsOfAPresetResult) {
  const ReductionInfo reshaped{.k = 1, .is_reshaped = true};
  EXPECT_TRUE(says(row_sums(qasymm8({2, 8}), unset, reshaped), "dst must be set"));
  EXPECT_TRUE(says(row_sums(qasymm8({2, 8}), s32({}), reshaped), "dst must be set"));
  EXPECT_TRUE(says(row_sums(qasymm8({2, 9}), s32({5}), reshaped), "a multiple of 4 long, not 9"));
  EXPECT_TRUE(says(column_sums(qasymm8({2, 8}), s32({17}), reshaped), "of 16 long, not 8"));
  EXPECT_TRUE(says(row_sums(qasymm8({2, 8}), s32({9}), reshaped),
                   "dst has 9 sums, which do not make src's 2 panels of 4"));
  EXPECT_TRUE(says(row_sums(qasymm8({3, 2, 8}), s32({5}), reshaped), "but must have 3x5"));
}

TEST(ReshapeValidation, MatricesGivePanelsOfTheirOwnTypeAndQuantization) {
  EXPECT_TRUE(says(interleave({{5, 3}, F64}, unset), "GemmInterleave4x4Kernel: src is F64, but"));
  EXPECT_TRUE(says(transpose(f32({5}), unset), "GemmTranspose1xWKernel: src must have at least 2"));
  EXPECT_TRUE(says(interleave(f32({5, 3}), f32({5, 3})), "the shape 5x3, but must have 2x12"));
  EXPECT_TRUE(says(transpose(qasymm8({5, 3}), qasymm8({5, 3})), "but must have 1x80"));
  EXPECT_TRUE(says(interleave(f32({5, 3}), s32({2, 12})), "dst is S32, but must be F32"));
  EXPECT_TRUE(says(transpose(qasymm8({5, 3}), {{1, 80}, QASYMM8, {2, 0}}),
                   "dst has scale 2, zero point 0, but must have scale 0.5, zero point 0"));
}

}  // namespace
}  // namespace muntin::test
