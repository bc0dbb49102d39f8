#include "muntin/scheduler.hpp"

#include <cfenv>
#include <mutex>

#include "core/tensor_views.hpp"
#include "platform/grid.hpp"
#include "support/expect.hpp"

namespace muntin::test {
namespace {

using Strategy = cpu::Split::Strategy;

/// A user's kernel: counts the visits to each element of dst, and notes how it was called.
class VisitKernel final : public cpu::Kernel {
 public:
  struct Call {
    Window window;
    Window locator;
    /// Whether a third rounded down.
    bool rounds_down;
  };

  void configure(const TensorInfo& dst) {
    configure_kernel(Window(dst.shape()), {{Slot::Dst0, dst}});
  }

  std::string name() const override { return "VisitKernel"; }
  bool is_parallelisable() const override { return parallelisable; }
  std::size_t get_mws(const CpuInfo& /*cpu*/, std::size_t /*threads*/) const override {
    return mws;
  }

  void run_nd(const Window& window, const ThreadInfo& info, const Window& locator) const override {
    {
      const std::scoped_lock lock(mutex_);
      calls.push_back({window, locator, one_ / 3 < 0.33333334F});
    }
    run(window, info);
  }

  std::size_t mws = default_mws;
  bool parallelisable = true;
  bool fails = false;
  mutable std::vector<Call> calls;

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    if (fails) throw Error(ErrorCode::InvalidArgument, "as asked");
    const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
    for (const Coordinates& at : window) ++data_of<std::int32_t>(dst)[offset_of(dst.info(), at)];
  }

  mutable std::mutex mutex_;
  volatile float one_ = 1;
};

/// A host's scheduler, with no threads at all.
class BackwardsScheduler final : public Scheduler {
 public:
  int thread_count() const override { return 4; }
  void run_tasks(int count, Tasks& tasks) override {
    while (count-- > 0) tasks.run(count, count % thread_count());
  }
};

class Scheduling : public testing::Test {
 protected:
  Scheduling() {
    kernel.configure(visits.info());
    kernel.bind({{Slot::Dst0, visits}});
  }

  /// Returns the number of parts.
  Index run(Scheduler& scheduler, const std::optional<cpu::Split>& split = {}) {
    kernel.calls.clear();
    std::ranges::fill(counts, 0);
    scheduler.schedule(kernel, split);
    EXPECT_EQ(std::ranges::count(counts, 1), std::ssize(counts));
    return std::ssize(kernel.calls);
  }

  std::vector<std::int32_t> counts = std::vector<std::int32_t>(3 * 40 * 50);
  TensorView visits{counts.data(), {3, 40, 50}};
  VisitKernel kernel;
  BackwardsScheduler host;
};

TEST_F(Scheduling, StaticGivesEachThreadOnePart) {
  EXPECT_EQ(run(host, {{Strategy::Static, Window::X}}), 4);
  EXPECT_EQ(kernel.calls[0].window, Window({3, 40, 50}).set(Window::X, {38, 50}));
  EXPECT_EQ(run(host, {{Strategy::Static, Window::Z}}), 3);
}

TEST_F(Scheduling, TheDefaultAxisIsTheOutermostThatDividesEvenly) {
  EXPECT_EQ(run(host), 4);
  EXPECT_EQ(kernel.calls[0].window, Window({3, 40, 50}).set(Window::Y, {30, 40}));
}

TEST_F(Scheduling, DynamicMakesSeveralPartsPerThread) {
  ThreadPool pool(3);
  EXPECT_GT(run(pool, {{Strategy::Dynamic, Window::Y}}), 3);
}

TEST_F(Scheduling, TilesKnowTheirPlaceInTheGrid) {
  ASSERT_EQ(run(host, {{Strategy::Tiles}}), 4);
  for (const VisitKernel::Call& call : kernel.calls) {
    EXPECT_EQ(call.locator[Window::X].end, 2);
    EXPECT_EQ(call.locator[Window::Y].end, 2);
    EXPECT_EQ(call.window[Window::X].start, 25 * call.locator[Window::X].start);
    EXPECT_EQ(call.window[Window::Y].start, 20 * call.locator[Window::Y].start);
  }
}

TEST_F(Scheduling, AGridIsAsAskedUnlessItsTilesAreTooSmall) {
  const cpu::Split grid{.strategy = Strategy::Tiles, .columns = 2, .rows = 5};
  ASSERT_EQ(run(host, grid), 10);
  for (const VisitKernel::Call& call : kernel.calls) {
    EXPECT_EQ(call.window[Window::X].start, 25 * call.locator[Window::X].start);
    EXPECT_EQ(call.window[Window::Y].start, 8 * call.locator[Window::Y].start);
  }
  kernel.mws = 601;
  EXPECT_EQ(run(host, grid), 4);
}

TEST_F(Scheduling, NoPartIsSmallerThanTheMinimumWorkload) {
  for (const Strategy strategy : {Strategy::Static, Strategy::Dynamic, Strategy::Tiles}) {
    for (const Index least : {100, 1400, 2000, 2900, 3001, 6000}) {
      kernel.mws = least;
      EXPECT_EQ(run(host, {{strategy}}) > 1, least <= 3000);
      for (const VisitKernel::Call& call : kernel.calls) EXPECT_GE(call.window.iterations(), least);
    }
  }
}

TEST_F(Scheduling, AKernelThatIsNotParallelisableRunsWhole) {
  kernel.parallelisable = false;
  EXPECT_EQ(run(host), 1);
}

TEST_F(Scheduling, PartsRunInTheCallersFloatingPointMode) {
  ThreadPool pool(3);
  run(pool);
  EXPECT_FALSE(kernel.calls[0].rounds_down);
  std::fesetround(FE_DOWNWARD);
  for (int job = 0; job < 100; ++job) {
    run(pool);
    for (const VisitKernel::Call& call : kernel.calls) EXPECT_TRUE(call.rounds_down);
  }
  std::fesetround(FE_TONEAREST);
}

TEST_F(Scheduling, AnErrorReachesTheCallerAndThePoolGoesOn) {
  ThreadPool pool(3);
  kernel.fails = true;
  EXPECT_TRUE(throws([&] { pool.schedule(kernel); }, "as asked"));
  kernel.fails = false;
  EXPECT_EQ(run(pool), 3);
  EXPECT_TRUE(throws([&] { pool.schedule(kernel, {{Strategy::Static, 8}}); }, "along axis 8"));
}

TEST_F(Scheduling, AKernelChecksEveryCall) {
  const auto run_op = [&](const TensorPack& pack, const Window& window) {
    return [&kernel = kernel, pack, window] { kernel.run_op(pack, window, {}); };
  };
  const Window whole = kernel.window();
  EXPECT_TRUE(
      throws([] { VisitKernel().run({}, {}); }, "VisitKernel: the kernel is not configured"));
  EXPECT_TRUE(throws(run_op({{Slot::Dst0, visits}}, Window({3, 40, 51})),
                     "the window [0:51, 0:40, 0:3] is not a part of the kernel's window"));
  EXPECT_TRUE(throws(run_op({}, whole), "dst 0 is missing"));
  EXPECT_TRUE(throws(run_op({{Slot::Dst0, ConstTensorView(visits)}}, whole), "dst 0 is read-only"));
  EXPECT_TRUE(
      throws(run_op({{Slot::Dst0, TensorView(nullptr, visits.info())}}, whole), "no memory"));
  EXPECT_TRUE(throws(run_op({{Slot::Dst0, TensorView(counts.data(), {6000})}}, whole),
                     "dst 0 is S32 6000, but the kernel was configured for S32 3x40x50"));
}

TEST(Grid, HasManyPartsForEachThreadWhereSpeedsDiffer) {
  VisitKernel kernel;
  kernel.configure({{1000}, DataType::S32});
  EXPECT_EQ(choose_grid(kernel, {}, 4, false).columns, 4);
  EXPECT_EQ(choose_grid(kernel, {}, 4, true).columns, 32);
  EXPECT_EQ(choose_grid(kernel, cpu::Split{Strategy::Static}, 4, true).columns, 4);
  kernel.mws = 100;
  EXPECT_EQ(choose_grid(kernel, {}, 4, true).columns, 10);
}

}  // namespace
}  // namespace muntin::test
