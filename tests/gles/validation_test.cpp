#include "gles/job.hpp"
#include "muntin/gles/depth_concatenate_kernel.hpp"
#include "support/perturbed.hpp"

namespace muntin::test {
namespace {

using Concatenate = gles::DepthConcatenateKernel;
using Interleave = gles::GemmInterleave4x4Kernel;
using Multiply = gles::GemmMatrixMultiplyKernel;
using Transpose = gles::GemmTranspose1xWKernel;
using Sizes = gles::GemmReshapeInfo;
using gles::Gemm;

gles::Tensor argument_for(const TensorInfo& info) {
  if (info.empty()) return {};
  const Reach reach = reach_of(info);
  return gles::Tensor(gpu(), with_shape(info, {reach.high - reach.low})).view(-reach.low, info);
}

template <class Other>
Other argument_for(const Other& argument) {
  return argument;
}

/// What `validate` says. The test fails unless `configure`, on such tensors, says the same.
template <class Subject, class... Args>
Status verdict(const Args&... args) {
  Status status = Subject::validate(args...);
  Subject subject;
  const auto configure = [&](auto... given) {
    return status_of([&] { subject.configure(given...); });
  };
  EXPECT_EQ(configure(argument_for(args)...), status);
  if constexpr (std::derived_from<Subject, Kernel>) {
    EXPECT_EQ(subject.is_window_configured(), status.ok());
  }
  return status;
}

template <class Subject, class... Args>
void expect_agreement_near(const Args&... valid) {
  constexpr int trials = 200;
  Random random;
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    accepted += verdict<Subject>(perturbed(valid, random)...).ok();
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, trials);
}

TEST(GlesValidation, AcceptsExactlyWhatConfigureDoes) {
  expect_agreement_near<Interleave>(f32({2, 5, 3}), f32({2, 2, 12}));
  expect_agreement_near<Transpose>(f16({3, 9}), f16({2, 24}));
  expect_agreement_near<Concatenate>(f32({2, 2, 3, 3}), 1U, f32({2, 4, 3, 3}));
  expect_agreement_near<Multiply>(f32({2, 5, 3}), f32({3, 7}), f32({2, 5, 7}), 1.0F, false);
  expect_agreement_near<Multiply>(f32({2, 12}), f32({2, 12}), f32({5, 7}), 1.0F, true, Sizes());
  expect_agreement_near<Gemm>(f32({2, 5, 3}), f32({3, 7}), f32({7}), f32({2, 5, 7}));
}

template <class Reshape>
void expect_the_rules_of_reshaping() {
  const TensorInfo input = f32({4, 4});
  EXPECT_TRUE(says(verdict<Reshape>(unset, unset), Reshape().name() + ": input is not set"));
  EXPECT_TRUE(says(verdict<Reshape>(s32({4, 4}), unset), "S32, but must be one of: F32, F16"));
  EXPECT_TRUE(says(verdict<Reshape>(f32({4}), unset), "at least 2 axes"));
  EXPECT_TRUE(says(verdict<Reshape>(input.with_strides({1, 4}), unset), "must be contiguous"));
  EXPECT_TRUE(says(verdict<Reshape>(input, input), "has the shape 4x4, but must have 1x16"));
  EXPECT_TRUE(says(verdict<Reshape>(input, f16({1, 16})), "output is F16, but must be F32"));
  for (const int multiplier : {0, -1, 65537}) {
    EXPECT_TRUE(says(verdict<Reshape>(input, unset, multiplier), "must be from 1 to 65536"));
  }
}

TEST(GlesValidation, NamesEachRuleOfReshaping) {
  expect_the_rules_of_reshaping<Interleave>();
  expect_the_rules_of_reshaping<Transpose>();
}

TEST(GlesValidation, NamesEachRuleOfAPlainGemm) {
  const auto plain = [](const TensorInfo& a, const TensorInfo& b, const TensorInfo& output = unset,
                        float alpha = 1) { return verdict<Multiply>(a, b, output, alpha, false); };
  const TensorInfo a = f32({5, 3});
  const TensorInfo b = f32({3, 7});
  EXPECT_TRUE(says(plain(unset, b), "GemmMatrixMultiplyKernel: input0 is not set"));
  EXPECT_TRUE(says(plain(a, unset), "input1 is not set"));
  EXPECT_EQ(plain(s32({5, 3}), s32({3, 7})).code(), ErrorCode::Unsupported);
  EXPECT_TRUE(says(plain(a, f16({3, 7})), "input0 is F32, but input1 is F16"));
  EXPECT_TRUE(says(plain(f32({3}), b), "input0 must have at least 2 axes"));
  EXPECT_TRUE(says(plain(a, f32({3})), "input1 must have at least 2 axes"));
  EXPECT_TRUE(says(plain(a, f32({4, 7})), "K is 3 in a, but 4 in b"));
  EXPECT_TRUE(says(plain(f32({2, 5, 3}), f32({3, 3, 7})), "broadcast"));
  EXPECT_TRUE(says(plain(a, b, f32({7, 5})), "output has the shape 7x5, but must have 5x7"));
  EXPECT_TRUE(says(plain(a, b, f32({5, 7}).with_strides({6, 1})), "elements of output overlap"));
  EXPECT_TRUE(says(plain(a, b, unset, infinity), "alpha must be finite"));
}

TEST(GlesValidation, NamesEachRuleOfAReshapedGemm) {
  const auto reshaped = [](const Sizes& sizes, const TensorInfo& output = unset) {
    return verdict<Multiply>(f32({2, 12}), f32({2, 12}), output, 1.0F, true, sizes);
  };
  EXPECT_TRUE(reshaped({5, 7, 3}).ok());
  EXPECT_TRUE(says(reshaped({}), "need m, n and k, or else a preset output"));
  EXPECT_TRUE(says(reshaped({}, f32({7})), "output must have at least 2 axes"));
  EXPECT_TRUE(says(reshaped({5, -7, 3}), "must not be negative"));
  EXPECT_TRUE(
      says(reshaped({9, 7, 3}), "input0 has the shape 2x12, but 9x3 in panels of 4 is 3x12"));
  EXPECT_TRUE(says(reshaped({5, 7, 3, 2}), "input1 has the shape 2x12, but 3x7 in panels of 8"));
  EXPECT_TRUE(says(reshaped({5, 7, 3, 1, 0}), "a multiplier must be from 1"));
  EXPECT_TRUE(says(reshaped({5, 7, 3}, f32({6, 7})), "must have 5x7"));
}

TEST(GlesValidation, NamesEachRuleOfConcatenation) {
  const TensorInfo input = f32({2, 2, 3, 5});
  const auto into = [&](const TensorInfo& output, unsigned depth_offset = 0) {
    return verdict<Concatenate>(input, depth_offset, output);
  };
  EXPECT_TRUE(says(into(unset), "DepthConcatenateKernel: output is not set"));
  EXPECT_TRUE(says(into(f16({2, 4, 3, 5})), "input is F32, but output is F16"));
  EXPECT_TRUE(says(verdict<Concatenate>(s32({1, 1, 1}), 0U, s32({1, 1, 1})), "one of: F32, F16"));
  for (const Shape& shape : {Shape{2, 4, 3, 6}, {2, 4, 4, 5}, {3, 4, 3, 5}, {4, 3, 5}}) {
    EXPECT_TRUE(says(into(f32(shape)), "may differ only along Z"));
  }
  EXPECT_TRUE(into(f32({2, 4, 3, 5}), 2).ok());
  EXPECT_TRUE(says(into(f32({2, 4, 3, 5}), 3), "2 planes from the depth offset 3 on do not fit"));
  EXPECT_TRUE(says(into(f32({2, 4, 3, 5}), ~0U), "do not fit in the output's 4"));
  EXPECT_TRUE(says(into(f32({2, 4, 3, 5}).with_strides({0, 15, 5, 1})), "overlap"));
}

TEST(GlesValidation, NamesEachRuleOfGemm) {
  const TensorInfo a = f32({5, 3});
  const TensorInfo b = f32({3, 7});
  const auto with = [&](const gles::GemmInfo& info) {
    return verdict<Gemm>(a, b, unset, unset, info);
  };
  EXPECT_TRUE(says(verdict<Gemm>(unset, b, unset, unset), "Gemm: a is not set"));
  EXPECT_TRUE(says(verdict<Gemm>(a, f16({3, 7}), unset, unset), "a is F32, but b is F16"));
  EXPECT_TRUE(says(verdict<Gemm>(a, b, f16({7}), unset), "a is F32, but c is F16"));
  EXPECT_TRUE(says(verdict<Gemm>(a, b, f32({5}), unset), "does not broadcast to 5x7"));
  EXPECT_TRUE(says(verdict<Gemm>(a, b, unset, f32({5, 8})), "dst has the shape 5x8"));
  EXPECT_TRUE(says(with({.transpose_a = true}), "K is 5 in a, but 3 in b"));
  EXPECT_TRUE(says(with({.beta = not_a_number}), "must be finite"));
  EXPECT_TRUE(says(with({.activation = {Activation::Function{99}}}), "no activation number 99"));
}

TEST(GlesConfigure, AllocatesAnEmptyOutputUnlessItRefuses) {
  const gles::Tensor a(gpu(), f16({2, 5, 3}));
  const gles::Tensor b(gpu(), f16({3, 17}));
  std::array<gles::Tensor, 5> outputs;
  Interleave().configure(a, outputs[0]);
  Transpose().configure(b, outputs[1]);
  Multiply().configure(outputs[0], outputs[1], outputs[2], 1, true, {5, 17, 3});
  Gemm().configure(a, b, {}, outputs[3]);
  EXPECT_EQ(outputs[0].info(), f16({2, 2, 12}));
  EXPECT_EQ(outputs[1].info(), f16({3, 24}));
  EXPECT_EQ(outputs[2].info(), f16({2, 5, 17}));
  EXPECT_EQ(outputs[3].info(), f16({2, 5, 17}));
  EXPECT_TRUE(throws([&] { Multiply().configure(b, a, outputs[4], 1, false); }, "K is"));
  EXPECT_TRUE(outputs[4].info().empty());
}

TEST(GlesConfigure, ARefusalLeavesTheLastConfiguration) {
  Maker maker{DataType::F32, true};
  const Job job = multiply_job(maker, Shape{5, 3}, Shape{3, 7});
  auto& kernel = dynamic_cast<Multiply&>(*job.kernel);
  gles::Tensor square = maker.input({4, 4});
  EXPECT_TRUE(throws([&] { kernel.configure(square, square, square, 1, false); }, "shares memory"));
  EXPECT_TRUE(job.is_right());
}

TEST(GlesConfigure, AnOutputMayShareABufferWithAnInputButNoMemory) {
  const gles::Tensor buffer(gpu(), f32({32}));
  const gles::Tensor input = buffer.view(0, f32({1, 4, 4}));
  gles::Tensor output = buffer.view(15, input.info());
  constexpr std::string_view shares = "the output shares memory with an input";
  EXPECT_TRUE(throws([&] { Concatenate().configure(input, 0, output); }, shares));
  EXPECT_TRUE(throws([&] { Gemm().configure(input, input, {}, output); }, shares));
  EXPECT_TRUE(throws([&] { Gemm().configure(output, output, output, output); }, shares));
  output = buffer.view(15, f32({1, 1, 16}));
  EXPECT_TRUE(throws([&] { Interleave().configure(input, output); }, shares));
  EXPECT_TRUE(throws([&] { Transpose().configure(input, output); }, shares));
  EXPECT_NO_THROW(Concatenate().configure(input, 0, buffer.view(16, input.info())));
}

TEST(GlesConfigure, TensorsOfTwoContextsAreRefused) {
  const gles::Tensor ours(gpu(), f32({1, 4, 4}));
  const gles::Tensor theirs(gles::Context(usual_options()), ours.info());
  gles::Tensor output;
  constexpr std::string_view words = "belong to different contexts";
  EXPECT_TRUE(throws([&] { Multiply().configure(ours, theirs, output, 1, false); }, words));
  EXPECT_TRUE(throws([&] { Gemm().configure(ours, ours, theirs, output); }, words));
  EXPECT_TRUE(throws([&] { Concatenate().configure(ours, 0, theirs); }, words));
}

TEST(GlesConfigure, ATensorBeyondAShadersReachIsRefused) {
  gles::ContextOptions options = usual_options();
  options.limits->storage_block_bytes = 4096;
  const gles::Context context(options);
  const gles::Tensor large(context, f32({33, 32}));
  const gles::Tensor small(context, f32({32, 4}));
  gles::Tensor output;
  const Status status = status_of([&] { Multiply().configure(large, small, output, 1, false); });
  EXPECT_EQ(status.code(), ErrorCode::Unsupported);
  EXPECT_TRUE(says(status, "spans 4224 bytes, but a shader on this GPU reaches only 4096"));
  EXPECT_TRUE(output.info().empty());

  // The limit is on a tensor, not on its buffer.
  Maker maker{DataType::F32, true, Random(), context};
  const gles::Tensor far = uploaded(Random().tensor({5, 3}), 100'001, context);
  EXPECT_TRUE(multiply_job(maker, far, maker.input({3, 7})).is_right());
}

}  // namespace
}  // namespace muntin::test
