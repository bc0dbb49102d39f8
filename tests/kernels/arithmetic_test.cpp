#include "support/arithmetic.hpp"

#include "core/shape_math.hpp"
#include "kernels/job.hpp"

namespace muntin::test {
namespace {

using cpu::ArithmeticKernel;
using enum ArithmeticOperation;
using enum DataType;

constexpr std::array types{F32, F16, S32, S16, QASYMM8, QASYMM8_SIGNED};
constexpr std::array operations{Add, Sub, Mul, Div, Min, Max, SquaredDiff, Power, Prelu};

Job job_for(Isa isa, ArithmeticOperation operation, const Tensor& a, const Tensor& b,
            TensorInfo dst = {}) {
  auto kernel = configured<ArithmeticKernel>(isa, operation, a.info(), b.info(), dst);
  return {std::move(kernel), {a, b}, {dst}};
}

Job random_job(Isa isa, ArithmeticOperation operation, DataType type, Random& random) {
  const Shape shape = with_random_batches({random.between(1, 4), random.between(1, 70)}, random);
  const Tensor a =
      random_tensor(random_info(type, randomly_narrowed(shape, random), random), random);
  const Tensor b =
      random_tensor(random_info(type, randomly_narrowed(shape, random), random), random);
  return job_for(isa, operation, a, b, random_info(type, broadcast(a.shape(), b.shape()), random));
}

Job any_job(Isa isa, Random& random) {
  const ArithmeticOperation operation = operations[random.between(0, operations.size() - 1)];
  const DataType type = types[random.between(0, operation == Power ? 1 : types.size() - 1)];
  return random_job(isa, operation, type, random);
}

INSTANTIATE_TEST_SUITE_P(Arithmetic, KernelContract,
                         testing::Values(JobSource{"ArithmeticKernel", any_job}));

/// The stored result of one pair, which must be the same in the vector body and in the tail.
double result_of(Isa isa, ArithmeticOperation operation, DataType type, double a, double b) {
  constexpr Index count = 67;
  const TensorInfo info({count}, type, is_quantized(type) ? Quantization(1, 10) : Quantization());
  const auto repeated = [&](double value) { return tensor_of(info, std::vector(count, value)); };
  const auto results = stored_values(job_for(isa, operation, repeated(a), repeated(b)).run());
  for (const double result : results) EXPECT_TRUE(is_within(0, result, results[0]));
  return results[0];
}

TEST(ArithmeticKernel, EveryTypeAndOperationMatchesTheReference) {
  on_every_tier([](Isa isa, Random& random) {
    for (const DataType type : types) {
      for (const ArithmeticOperation operation : operations) {
        if (operation == Power && !is_float(type)) continue;
        for (int trial = 0; trial < 10; ++trial) {
          const Job job = random_job(isa, operation, type, random);
          ASSERT_TRUE(is_result_of(job.run(), operation, job.sources[0], job.sources[1]));
        }
      }
    }
  });
}

TEST(ArithmeticKernel, EitherInputBroadcastsAlongAnyAxes) {
  const auto shape_of = [](int axes) {
    return Shape{axes & 4 ? 2 : 1, axes & 2 ? 3 : 1, axes & 1 ? 19 : 1};
  };
  on_every_tier([&](Isa isa, Random& random) {
    for (int first = 0; first < 8; ++first) {
      for (int second = 0; second < 8; ++second) {
        const Tensor a = random_tensor(f32(shape_of(first)), random);
        const Tensor b = random_tensor(f32(shape_of(second)), random);
        const Tensor dst = job_for(isa, Sub, a, b).run();
        ASSERT_EQ(dst.shape(), shape_of(first | second));
        ASSERT_TRUE(is_result_of(dst, Sub, a, b));
      }
    }
  });
}

TEST(ArithmeticKernel, TheResultMayReplaceEitherInput) {
  on_every_tier([](Isa isa, Random& random) {
    for (const DataType type : types) {
      for (const int replaced : {0, 1}) {
        std::array inputs{random_tensor(random_info(type, {3, 45}, random), random),
                          random_tensor(random_info(type, {45}, random), random)};
        std::swap(inputs[0], inputs[replaced]);
        const Job job = job_for(isa, Sub, inputs[0], inputs[1], inputs[replaced].info());
        const Tensor expected = job.run();
        job.kernel->run_op(
            {{Slot::Src0, inputs[0]}, {Slot::Src1, inputs[1]}, {Slot::Dst0, inputs[replaced]}},
            job.kernel->window(), {});
        ASSERT_TRUE(same_bits(inputs[replaced], expected));
      }
    }
  });
}

TEST(ArithmeticKernel, TwoScalarsGiveAScalar) {
  const Tensor dst = job_for(default_isa(), Mul, scalar_tensor(6.0F), scalar_tensor(7.0F)).run();
  EXPECT_TRUE(same_bits(dst, scalar_tensor(42.0F)));
}

TEST(ArithmeticKernel, ZeroElementsAreNoWork) {
  const Job job =
      job_for(default_isa(), Add, guarded_tensor(f32({2, 0, 5})), guarded_tensor(f32({1, 5})));
  EXPECT_EQ(job.kernel->window().iterations(), 0);
  EXPECT_EQ(job.run().info(), f32({2, 0, 5}));
}

TEST(ArithmeticKernel, IntegersWrapAndDivisionTruncates) {
  for (const Isa isa : isas()) {
    EXPECT_EQ(result_of(isa, Add, S16, 32767, 1), -32768);
    EXPECT_EQ(result_of(isa, Mul, S32, 65536, 65537), 65536);
    EXPECT_EQ(result_of(isa, Div, S32, -0x1p31, -1), -0x1p31);
    EXPECT_EQ(result_of(isa, Div, S16, -32768, -1), -32768);
    EXPECT_EQ(result_of(isa, Div, S32, -7, 2), -3);
    EXPECT_EQ(result_of(isa, Div, S32, 7, 0), 0);
  }
}

TEST(ArithmeticKernel, QuantizedValuesSaturateAndZeroOverZeroIsZero) {
  constexpr double zero = 10;
  for (const Isa isa : isas()) {
    EXPECT_EQ(result_of(isa, Add, QASYMM8, 200, 200), 255);
    EXPECT_EQ(result_of(isa, Div, QASYMM8, zero + 1, zero), 255);
    EXPECT_EQ(result_of(isa, Div, QASYMM8_SIGNED, zero - 1, zero), -128);
    EXPECT_EQ(result_of(isa, Div, QASYMM8_SIGNED, zero, zero), zero);
  }
}

TEST(ArithmeticKernel, MinAndMaxPropagateNaN) {
  for (const Isa isa : isas()) {
    for (const DataType type : {F32, F16}) {
      for (const ArithmeticOperation operation : {Min, Max}) {
        EXPECT_TRUE(is_within(0, result_of(isa, operation, type, not_a_number, 1), not_a_number));
        EXPECT_TRUE(is_within(0, result_of(isa, operation, type, 1, not_a_number), not_a_number));
      }
    }
  }
}

TEST(ArithmeticKernel, AnEmptyResultIsDenseWithTheFirstInputsQuantization) {
  const TensorInfo a = TensorInfo({2, 1, 5}, QASYMM8, {0.25F, 3}).with_strides({9, 9, 1});
  TensorInfo dst;
  ArithmeticKernel().configure(Add, a, qasymm8({4, 1}), dst);
  EXPECT_EQ(dst, TensorInfo({2, 4, 5}, QASYMM8, {0.25F, 3}));
}

TEST(ArithmeticKernel, EverySplitOfTheSchedulerEqualsOneThread) {
  using enum cpu::Split::Strategy;
  Random random;
  const Job job =
      job_for(Isa::Portable, Power, random.tensor({3, 70, 301}, 1, 2), random.tensor({301}));
  ASSERT_GT(job.kernel->window().iterations(), 3 * job.kernel->get_mws(CpuInfo::host(), 3));
  const Tensor expected = job.run();
  ThreadPool pool(3);
  for (const auto strategy : {Static, Dynamic, Tiles}) {
    const auto run = [&](const TensorPack& pack) {
      pool.schedule_op(*job.kernel, pack, {{strategy}});
    };
    EXPECT_TRUE(same_bits(job.run_with(run), expected));
  }
}

TEST(ArithmeticKernel, CheaperWorkNeedsMoreOfItForAThread) {
  const auto mws = [](ArithmeticOperation operation) {
    const Tensor a = guarded_tensor(f32({8}));
    return job_for(default_isa(), operation, a, a).kernel->get_mws(CpuInfo::host(), 2);
  };
  EXPECT_GT(mws(Add), mws(Power));
  EXPECT_EQ(ArithmeticKernel().get_mws(CpuInfo::host(), 2), 1);
}

TEST(ArithmeticKernel, AMoveTakesTheConfigurationAlong) {
  ArithmeticKernel first;
  TensorInfo dst;
  first.configure(Sub, f32({}), f32({}), dst);
  auto second = std::make_unique<ArithmeticKernel>(std::move(first));
  EXPECT_FALSE(first.is_window_configured());  // NOLINT(bugprone-use-after-move)
  const Job job{std::move(second), {scalar_tensor(5.0F), scalar_tensor(3.0F)}, {dst}};
  EXPECT_TRUE(same_bits(job.run(), scalar_tensor(2.0F)));
}

}  // namespace
}  // namespace muntin::test
