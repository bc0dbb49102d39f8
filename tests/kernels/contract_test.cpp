#include <algorithm>
#include <cmath>
#include <thread>

#include "kernels/job.hpp"
#include "support/allocations.hpp"
#include "support/windows.hpp"

namespace muntin::test {
namespace {

constexpr int trials = 60;

/// Integers are equal. Floats differ by no more than twice what each may from float64.
testing::AssertionResult agree(const Tensor& one, const Tensor& other) {
  if (!is_float(one.type())) return same_bits(one, other);
  const double storage_error = one.type() == DataType::F16 ? 0x1p-10 : 0;
  const std::vector<double> x = stored_values(one);
  const std::vector<double> y = stored_values(other);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double bound = 2 * (1e-6 + storage_error) * std::max(std::abs(y[i]), 1.0);
    if (auto verdict = is_within(bound, x[i], y[i]); !verdict) return verdict;
  }
  return testing::AssertionSuccess();
}

TEST_P(KernelContract, AnyPartitionInAnyOrderEqualsTheWhole) {
  on_every_tier([](Isa isa, Random& random) {
    for (int trial = 0; trial < trials; ++trial) {
      const Job job = GetParam().draw(isa, random);
      ASSERT_TRUE(same_bits(job.run(random_partition(job.kernel->window(), 5, random)), job.run()));
    }
  });
}

TEST_P(KernelContract, APartWritesOnlyItsOwnElements) {
  on_every_tier([](Isa isa, Random& random) {
    for (int trial = 0; trial < trials; ++trial) {
      const Job job = GetParam().draw(isa, random);
      const Window& whole = job.kernel->window();
      const Window part = random_partition(whole, 4, random).front();
      const Tensor all = job.run();
      const Tensor expected = guarded_tensor(all.info());
      copy_elements(share_of(all, part, whole), share_of(expected, part, whole));
      ASSERT_TRUE(same_bits(job.run({part}), expected)) << to_string(part);
    }
  });
}

TEST_P(KernelContract, AllTiersAgree) {
  std::vector<Tensor> first_results;
  on_every_tier([&](Isa isa, Random& random) {
    for (int trial = 0; trial < 4 * trials; ++trial) {
      const Job job = GetParam().draw(isa, random);
      if (isa == isas().front()) first_results.push_back(job.run());
      ASSERT_TRUE(agree(job.run(), first_results[trial])) << job.kernel->name();
    }
  });
}

TEST_P(KernelContract, BoundTensorsGiveWhatAPackDoes) {
  Random random;
  const Job job = GetParam().draw(default_isa(), random);
  const Tensor bound = job.run_with([&](const TensorPack& pack) {
    const Window& whole = job.kernel->window();
    job.kernel->bind(pack);
    job.kernel->run(whole.split(Window::Y, 0, 2), {});
    job.kernel->run_nd(whole.split(Window::Y, 1, 2), {}, Window().set(Window::Y, {1, 2}));
  });
  EXPECT_TRUE(same_bits(bound, job.run()));
}

TEST_P(KernelContract, OneObjectServesSeveralThreadsAtOnce) {
  Random random;
  const Job job = GetParam().draw(default_isa(), random);
  const auto keep_running = [&](const TensorPack& pack) {
    for (int run = 0; run < 200; ++run) job.kernel->run_op(pack, job.kernel->window(), {});
  };
  Tensor mine;
  const Tensor theirs = job.run_with([&](const TensorPack& pack) {
    const std::jthread other(keep_running, pack);
    mine = job.run_with(keep_running);
  });
  EXPECT_TRUE(same_bits(mine, job.run()));
  EXPECT_TRUE(same_bits(theirs, mine));
}

TEST_P(KernelContract, ARunAllocatesNothing) {
  on_every_tier([](Isa isa, Random& random) {
    const ThreadInfo thread;
    for (int trial = 0; trial < trials; ++trial) {
      const Job job = GetParam().draw(isa, random);
      job.run_with([&](const TensorPack& pack) {
        const auto run = [&] { job.kernel->run_op(pack, job.kernel->window(), thread); };
        EXPECT_EQ(count_allocations(run), 0);
      });
    }
  });
}

TEST_P(KernelContract, AWrongWindowOrTensorIsAnError) {
  Random random;
  const Job job = GetParam().draw(default_isa(), random);
  const Window& whole = job.kernel->window();
  const Window beyond = Window(whole).set(Window::Y, {0, whole[Window::Y].end + 1});
  EXPECT_TRUE(throws([&] { job.run({beyond}); }, "is not a part of the kernel's window"));
  EXPECT_TRUE(throws([&] { job.kernel->run(whole, {}); }, "src 0 is missing"));
  job.run_with([&](TensorPack pack) {
    pack.set({Slot::Dst0, guarded_tensor({{1}, DataType::Bool})});
    EXPECT_TRUE(throws([&] { job.kernel->run_op(pack, whole, {}); }, "dst 0 is Bool 1, but"));
  });
}

TEST_P(KernelContract, TheKernelDescribesItself) {
  Random random;
  const Job job = GetParam().draw(default_isa(), random);
  EXPECT_TRUE(job.kernel->name().starts_with(GetParam().name)) << job.kernel->name();
  EXPECT_TRUE(job.kernel->is_window_configured());
  EXPECT_TRUE(job.kernel->is_parallelisable());
  EXPECT_EQ(job.kernel->border_size(), BorderSize{});
  EXPECT_GT(job.kernel->get_mws(CpuInfo::host(), 2), cpu::Kernel::default_mws);
}

template <class... Subjects>
constexpr bool are_move_only =
    (... && (std::default_initializable<Subjects> && std::movable<Subjects> &&
             !std::is_copy_constructible_v<Subjects> && !std::is_copy_assignable_v<Subjects>));

static_assert(
    are_move_only<cpu::ArithmeticKernel, cpu::Logits1DMaxKernel, cpu::Logits1DSoftmaxKernel<false>,
                  cpu::Logits1DSoftmaxKernel<true>, cpu::GemmLowpMatrixAReductionKernel,
                  cpu::GemmLowpMatrixBReductionKernel, cpu::GemmInterleave4x4Kernel,
                  cpu::GemmTranspose1xWKernel, cpu::Gemm, cpu::GemmLowp>);

}  // namespace
}  // namespace muntin::test
