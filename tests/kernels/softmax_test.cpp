#include "support/softmax.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/job.hpp"

namespace muntin::test {
namespace {

using enum DataType;

constexpr std::array logit_types{F32, F16, QASYMM8, QASYMM8_SIGNED};

Job max_job(Isa isa, const Tensor& src, TensorInfo max = {}) {
  auto kernel = configured<cpu::Logits1DMaxKernel>(isa, src.info(), max);
  return {std::move(kernel), {src}, {max}};
}

Job softmax_job(Isa isa, const Tensor& src, const Tensor& max, bool is_log, float beta,
                std::array<TensorInfo, 2> destinations = {}) {
  auto& [dst, tmp] = destinations;
  using cpu::Logits1DSoftmaxKernel;
  auto kernel =
      is_log
          ? configured<Logits1DSoftmaxKernel<true>>(isa, src.info(), max.info(), dst, beta, tmp)
          : configured<Logits1DSoftmaxKernel<false>>(isa, src.info(), max.info(), dst, beta, tmp);
  return {std::move(kernel), {src, max}, {dst, tmp}};
}

Tensor softmax(Isa isa, const Tensor& src, bool is_log, float beta = 1) {
  return softmax_job(isa, src, max_job(isa, src).run(), is_log, beta).run();
}

Job random_max_job(Isa isa, Random& random) {
  const DataType type = logit_types[random.between(0, logit_types.size() - 1)];
  Shape shape = with_random_batches({random.between(1, 5), random.between(1, 150)}, random);
  const Tensor src = random_tensor(random_info(type, shape, random), random, 10);
  shape[-1] = 1;
  return max_job(isa, src, with_random_gaps({shape, type, src.info().quantization()}, random));
}

Job random_softmax_job(Isa isa, bool is_log, float beta, Random& random) {
  const Job maxima = random_max_job(isa, random);
  const Tensor& src = maxima.sources[0];
  const TensorInfo dst(src.shape(), src.type(), softmax_quantization(src.type(), is_log));
  return softmax_job(isa, src, maxima.run(), is_log, beta,
                     {with_random_gaps(dst, random), random_info(F32, src.shape(), random)});
}

template <bool IsLog>
Job any_softmax_job(Isa isa, Random& random) {
  return random_softmax_job(isa, IsLog, random.real(0.1F, 3), random);
}

INSTANTIATE_TEST_SUITE_P(Max, KernelContract,
                         testing::Values(JobSource{"Logits1DMaxKernel", random_max_job}));
INSTANTIATE_TEST_SUITE_P(Softmax, KernelContract,
                         testing::Values(JobSource{"Logits1DSoftmaxKernel",
                                                   any_softmax_job<false>}));
INSTANTIATE_TEST_SUITE_P(LogSoftmax, KernelContract,
                         testing::Values(JobSource{"Logits1DLogSoftmaxKernel",
                                                   any_softmax_job<true>}));

Tensor row_of(DataType type, const std::vector<double>& values) {
  return tensor_of({{std::ssize(values)}, type}, values);
}

TEST(Logits1DMaxKernel, FindsTheLargestOfEachRow) {
  on_every_tier([](Isa isa, Random& random) {
    for (int trial = 0; trial < 100; ++trial) {
      const Job job = random_max_job(isa, random);
      const std::vector<double> values = stored_values(job.sources[0]);
      const Index columns = job.sources[0].shape()[-1];
      std::vector<double> expected;
      for (auto row = values.begin(); row != values.end(); row += columns) {
        expected.push_back(*std::max_element(row, row + columns));
      }
      ASSERT_EQ(stored_values(job.run()), expected);
    }
  });
}

TEST(Logits1DSoftmaxKernel, MatchesFloat64ForAnyBeta) {
  on_every_tier([](Isa isa, Random& random) {
    for (const bool is_log : {false, true}) {
      for (const float beta : {1.0F, 0.01F, 0.25F, 2.5F, 100.0F}) {
        for (int trial = 0; trial < 20; ++trial) {
          const Job job = random_softmax_job(isa, is_log, beta, random);
          ASSERT_TRUE(is_softmax_of(job.run(), job.sources[0], beta, is_log))
              << job.kernel->name() << ", beta " << beta;
        }
      }
    }
  });
}

TEST(Logits1DSoftmaxKernel, RowsOf32000AreWithinAMillionth) {
  on_every_tier([](Isa isa, Random& random) {
    for (const float limit : {0.1F, 30.0F}) {
      const Tensor src = random_tensor(f32({32000}), random, limit);
      EXPECT_TRUE(is_softmax_of(softmax(isa, src, false), src, 1, false));
      EXPECT_TRUE(is_softmax_of(softmax(isa, src, true), src, 1, true));
    }
  });
}

TEST(Logits1DSoftmaxKernel, LargeLogitsDoNotOverflow) {
  for (const Isa isa : isas()) {
    for (const DataType type : {F32, F16}) {
      const Tensor src = row_of(type, {1000, 1000, -infinity});
      EXPECT_TRUE(same_bits(softmax(isa, src, false), row_of(type, {0.5, 0.5, 0})));
      EXPECT_TRUE(is_softmax_of(softmax(isa, src, true), src, 1, true));
    }
  }
}

TEST(Logits1DSoftmaxKernel, MaskedEntriesGetZeroEvenIfTheyFillTheFirstVectors) {
  std::vector<double> logits(70, -infinity);
  logits[67] = 2;
  std::vector<double> probabilities(70, 0);
  probabilities[67] = 1;
  for (const Isa isa : isas()) {
    for (const DataType type : {F32, F16}) {
      const Tensor src = row_of(type, logits);
      EXPECT_EQ(stored_values(softmax(isa, src, false)), probabilities);
      EXPECT_TRUE(is_softmax_of(softmax(isa, src, true), src, 1, true));
    }
  }
}

TEST(Logits1DSoftmaxKernel, AWhollyMaskedRowOrOneWithANaNGivesNaN) {
  const auto is_nan = [](double value) { return std::isnan(value); };
  std::vector<double> with_nan(37, 1);
  with_nan[20] = not_a_number;
  for (const Isa isa : isas()) {
    for (const DataType type : {F32, F16}) {
      EXPECT_EQ(stored_values(max_job(isa, row_of(type, with_nan)).run())[0], 1);
      for (const auto& values : {std::vector<double>(37, -infinity), with_nan}) {
        const Tensor src = row_of(type, values);
        EXPECT_TRUE(std::ranges::all_of(stored_values(softmax(isa, src, false)), is_nan));
        EXPECT_TRUE(std::ranges::all_of(stored_values(softmax(isa, src, true)), is_nan));
      }
    }
  }
}

TEST(Logits1DSoftmaxKernel, TheResultMayReplaceItsSource) {
  on_every_tier([](Isa isa, Random& random) {
    for (const DataType type : logit_types) {
      for (const bool is_log : {false, true}) {
        const Tensor src = random_tensor(info_of(type, {3, 45}), random);
        const Job job = softmax_job(isa, src, max_job(isa, src).run(), is_log, 1);
        const Tensor expected = job.run();
        const TensorView dst(src.data(), expected.info());
        job.run_with([&](TensorPack pack) {
          pack.set({Slot::Dst0, dst});
          job.kernel->run_op(pack, job.kernel->window(), {});
        });
        EXPECT_TRUE(same_bits(dst, expected));
      }
    }
  });
}

TEST(Logits1DSoftmaxKernel, EmptyInfosAreFilledIn) {
  for (const DataType type : logit_types) {
    for (const bool is_log : {false, true}) {
      const Tensor src = guarded_tensor(info_of(type, {2, 3, 5}));
      const Tensor max = max_job(default_isa(), src).run();
      EXPECT_EQ(max.info(), info_of(type, {2, 3, 1}));
      const Job job = softmax_job(default_isa(), src, max, is_log, 1);
      EXPECT_EQ(job.destinations[0],
                TensorInfo({2, 3, 5}, type, softmax_quantization(type, is_log)));
      EXPECT_EQ(job.destinations[1], f32({2, 3, 5}));
      EXPECT_EQ(job.kernel->window(), Window({2, 3, 1}));
    }
  }
}

TEST(Logits1DSoftmaxKernel, ZeroRowsAreNoWork) {
  EXPECT_EQ(softmax(default_isa(), guarded_tensor(f32({0, 5})), false).info(), f32({0, 5}));
}

}  // namespace
}  // namespace muntin::test
