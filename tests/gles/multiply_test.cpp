#include "gles/job.hpp"
#include "gles/launches/tiling.hpp"
#include "muntin/cpu/gemm_reshape_kernels.hpp"

namespace muntin::test {
namespace {

using enum DataType;

struct Path {
  std::string name;
  Index rows;
  bool is_reshaped;
};

void PrintTo(const Path& path, std::ostream* out) { *out << path.name; }

class GlesMultiply : public testing::TestWithParam<Path> {
 protected:
  /// Of [a_batch..., rows, K] and `b`.
  static Job job_for(Maker& maker, const Shape& a_batch, const Shape& b) {
    return multiply_job(maker, concatenated(a_batch, {GetParam().rows, b[-2]}), b,
                        {.alpha = -0.75F, .is_reshaped = GetParam().is_reshaped});
  }

  /// Every sum is a whole number below 2^24, and so is exact in any order.
  static Job job_of_ones(Index depth) {
    Maker maker{F32, true};
    Job job = multiply_job(maker, ones(f32({GetParam().rows, depth}), 1), ones(f32({depth, 5}), 1),
                           {.is_reshaped = GetParam().is_reshaped});
    job.expected.bounds.assign(job.expected.bounds.size(), 0);
    return job;
  }
};

INSTANTIATE_TEST_SUITE_P(, GlesMultiply,
                         testing::Values(Path{"reshaped", 7, true}, Path{"plain", 7, false},
                                         Path{"vector", 1, false}),
                         testing::PrintToStringParamName());

TEST_P(GlesMultiply, NamesItsPath) {
  Maker maker{F32, true};
  EXPECT_EQ(job_for(maker, {}, {9, 5}).kernel->name(),
            "GemmMatrixMultiplyKernel/" + GetParam().name);
}

TEST_P(GlesMultiply, EveryTailIsRight) {
  for (const DataType type : float_types) {
    Maker maker{type, true};
    for (const Index k : {1, 2, 3, 4, 5, 15, 16, 17, 31, 33}) {
      for (const Index n : {1, 2, 3, 4, 5, 7, 8, 9}) {
        ASSERT_TRUE(job_for(maker, {}, {k, n}).is_right()) << "K is " << k;
      }
    }
  }
}

TEST_P(GlesMultiply, BatchAxesBroadcast) {
  Maker maker{F32, true};
  const std::pair<Shape, Shape> cases[] = {{{3}, {}},        {{}, {3}},
                                           {{2, 1}, {1, 3}}, {{2, 3, 2}, {2, 3, 2}},
                                           {{2, 3, 2}, {}},  {{2, 1, 2}, {3, 1}}};
  for (const auto& [a, b] : cases) {
    EXPECT_TRUE(job_for(maker, a, concatenated(b, {9, 5})).is_right());
  }
}

TEST_P(GlesMultiply, NoDepthGivesZerosAndNoElementsWriteNothing) {
  for (const DataType type : float_types) {
    Maker maker{type, true};
    EXPECT_TRUE(job_for(maker, {}, {0, 5}).is_right());
    EXPECT_TRUE(job_for(maker, {}, {5, 0}).is_right());
    EXPECT_TRUE(job_for(maker, {0}, {5, 3}).is_right());
    EXPECT_TRUE(
        multiply_job(maker, Shape{0, 5}, Shape{5, 3}, {1, GetParam().is_reshaped}).is_right());
  }
}

TEST_P(GlesMultiply, AHundredThousandOnesAddUpExactlyOnEveryTarget) {
  const Job job = job_of_ones(100'000);
  ASSERT_EQ(job.expected.values[0], 100'000);
  for (const GpuTarget target : all_targets) {
    job.kernel->set_target(target);
    EXPECT_TRUE(job.is_right()) << to_string(target);
  }
}

TEST_P(GlesMultiply, TheDeepestGemmThatNeedNotBeSplitIsRightInOneInvocation) {
  Index depth = 1;
  while (depth < 4096 && gles::least_parts(depth + 1, gpu()) == 1) ++depth;
  const Job job = job_of_ones(depth);
  job.kernel->set_lws_hint({1, 1, 1});
  EXPECT_TRUE(job.is_right()) << "K is " << depth;
}

TEST_P(GlesMultiply, AnInfinityReachesOnlyItsOwnColumn) {
  Maker maker{F32, true};
  const gles::Tensor b = maker.input({9, 5});
  b.view((8 * b.info().strides()[0]) + 4, f32({})).write(scalar_tensor(infinity));
  const gles::Tensor a = maker.input({GetParam().rows, 9});
  EXPECT_TRUE(multiply_job(maker, a, b, {.is_reshaped = GetParam().is_reshaped}).is_right());
}

TEST(GlesMultiplyKernel, AnyMultipliersWorkWithOrWithoutTheSizes) {
  for (const DataType type : float_types) {
    Maker maker{type, true};
    for (const auto& [width, height] : {std::pair(1, 1), {2, 1}, {1, 2}, {3, 5}, {16, 16}}) {
      for (const bool omits_sizes : {false, true}) {
        const Multiplication how{2, true, width, height, omits_sizes};
        EXPECT_TRUE(multiply_job(maker, Shape{2, 23, 11}, Shape{11, 37}, how).is_right());
      }
    }
  }
}

TEST(GlesMultiplyKernel, F16IsSummedInF32) {
  Maker maker{F16};
  // In F16, 2048 + 1 is 2048.
  for (const Index rows : {1, 8}) {
    const Job job =
        multiply_job(maker, ones(f16({rows, 80'000})), ones(f16({80'000, 8})), {.alpha = 0.25F});
    EXPECT_EQ(stored_values(job.run()), std::vector<double>(rows * 8, 20'000));
  }
}

template <class OnGpu, class OnCpu>
void expect_the_bytes_of_the_cpu(const Tensor& source) {
  OnCpu cpu_kernel;
  TensorInfo info;
  cpu_kernel.configure(source.info(), info);
  const Tensor expected(info);
  cpu_kernel.run_op({{Slot::Src0, source}, {Slot::Dst0, expected}}, cpu_kernel.window(), {});

  OnGpu kernel;
  gles::Tensor output;
  kernel.configure(uploaded(source, 1), output);
  kernel.run(kernel.window());
  EXPECT_TRUE(same_bits(output.read(), expected));
}

TEST(GlesReshapeKernels, GiveTheSameBytesAsTheCpus) {
  Random random;
  for (const DataType type : float_types) {
    for (const Shape& shape : {Shape{1, 1}, {5, 3}, {8, 16}, {2, 13, 27}, {0, 3}, {3, 0}}) {
      const Tensor source = random_tensor({shape, type}, random);
      expect_the_bytes_of_the_cpu<gles::GemmInterleave4x4Kernel, cpu::GemmInterleave4x4Kernel>(
          source);
      expect_the_bytes_of_the_cpu<gles::GemmTranspose1xWKernel, cpu::GemmTranspose1xWKernel>(
          source);
    }
  }
}

}  // namespace
}  // namespace muntin::test
