#include <algorithm>

#include "gles/job.hpp"
#include "muntin/gles/depth_concatenate_kernel.hpp"
#include "support/guarded.hpp"
#include "support/windows.hpp"

namespace muntin::test {
namespace {

using enum DataType;

struct JobSource {
  std::string name;
  Job (*draw)(Maker&);
};

void PrintTo(const JobSource& source, std::ostream* out) { *out << source.name; }

int random_multiplier(Maker& maker) { return maker.random.among({1, 1, 2, 3}); }

template <Job (*Make)(Maker&, const Shape&, int)>
Job random_reshape(Maker& maker) {
  const Shape shape = with_random_batches({maker.size(40), maker.size(50)}, maker.random);
  return Make(maker, shape, random_multiplier(maker));
}

Job random_concatenation(Maker& maker) {
  Random& random = maker.random;
  const Shape planes{random.between(1, 4), random.between(1, 7), maker.size(40)};
  const auto before = static_cast<unsigned>(random.between(0, 3));
  return concatenate_job(maker, with_random_batches(planes, random), before, 1);
}

Job random_gemm(Maker& maker, Index rows, bool is_reshaped) {
  Random& random = maker.random;
  const Shape sizes{maker.size(150), maker.size(70)};
  const Shape batch = with_random_batches({}, random);
  const Shape a = concatenated(randomly_narrowed(batch, random), {rows, sizes[0]});
  const Shape b = concatenated(randomly_narrowed(batch, random), sizes);
  return multiply_job(
      maker, a, b,
      {random.real(-2, 2), is_reshaped, random_multiplier(maker), random_multiplier(maker)});
}

const JobSource sources[] = {
    {"Interleave", random_reshape<interleave_job>},
    {"Transpose", random_reshape<transpose_job>},
    {"Concatenate", random_concatenation},
    {"Reshaped", [](Maker& maker) { return random_gemm(maker, maker.size(45), true); }},
    {"Plain", [](Maker& maker) { return random_gemm(maker, maker.size(45), false); }},
    {"Vector", [](Maker& maker) { return random_gemm(maker, 1, false); }},
};

class GlesKernel : public testing::TestWithParam<JobSource> {
 protected:
  /// In both types, and both aligned and not.
  static void on_random_jobs(int trials, const std::function<void(const Job&, Random&)>& check) {
    for (const DataType type : float_types) {
      for (const bool is_ragged : {false, true}) {
        Maker maker{type, is_ragged};
        for (int trial = 0; trial < trials && !HasFailure(); ++trial) {
          check(GetParam().draw(maker), maker.random);
        }
      }
    }
  }

  static Job ragged_job(DataType type = F32, const gles::Context& context = gpu()) {
    Maker maker{type, true, Random(7), context};
    return GetParam().draw(maker);
  }
};

INSTANTIATE_TEST_SUITE_P(, GlesKernel, testing::ValuesIn(sources),
                         testing::PrintToStringParamName());

TEST_P(GlesKernel, MatchesFloat64AndWritesNothingElse) {
  on_random_jobs(10, [](const Job& job, Random&) { EXPECT_TRUE(job.is_right()); });
}

TEST_P(GlesKernel, AnyPartitionInAnyOrderEqualsTheWhole) {
  on_random_jobs(3, [](const Job& job, Random& random) {
    const Tensor whole = job.run();
    EXPECT_TRUE(same_bits(job.run(random_partition(job.kernel->window(), 4, random)), whole));
  });
}

TEST_P(GlesKernel, APartWritesOnlyItsOwnElements) {
  on_random_jobs(3, [](const Job& job, Random& random) {
    const Window& whole = job.kernel->window();
    const Window part = random_partition(whole, 4, random).front();
    const Tensor all = job.run();
    const Tensor expected = guarded_tensor(all.info());
    copy_elements(share_of(all, part, whole), share_of(expected, part, whole));
    EXPECT_TRUE(same_bits(job.run({part}), expected)) << to_string(part);
    EXPECT_TRUE(has_untouched_surroundings(job.output));
  });
}

TEST_P(GlesKernel, AWorkGroupHintTakesEffectAndNeverChangesTheResult) {
  const Job job = ragged_job();
  const Tensor expected = job.run();
  for (const NDRange& hint : {NDRange{1, 1, 1}, NDRange{3, 5, 2}}) {
    job.kernel->set_lws_hint(hint);
    EXPECT_EQ(job.kernel->kernel().local_size(), hint);
    EXPECT_TRUE(same_bits(job.run(), expected)) << to_string(hint);
    EXPECT_TRUE(has_untouched_surroundings(job.output));
  }
}

TEST_P(GlesKernel, AHintBeyondTheLimitsIsHalvedUntilItFits) {
  const Job job = ragged_job(F16);
  const Tensor expected = job.run();
  job.kernel->set_lws_hint({Index{1} << 40, 1 << 20, 1 << 20});
  const NDRange size = job.kernel->kernel().local_size();
  EXPECT_LE(size.x * size.y * size.z, gpu().adapter().limits.work_group_invocations);
  EXPECT_GT(2 * size.x * size.y * size.z, gpu().adapter().limits.work_group_invocations);
  EXPECT_TRUE(same_bits(job.run(), expected));
  EXPECT_TRUE(has_untouched_surroundings(job.output));
}

TEST_P(GlesKernel, EveryTargetIsRight) {
  const Job job = ragged_job();
  EXPECT_EQ(job.kernel->get_target(), gpu().adapter().target);
  for (const GpuTarget target : all_targets) {
    job.kernel->set_target(target);
    EXPECT_EQ(job.kernel->get_target(), target);
    EXPECT_TRUE(job.is_right()) << to_string(target);
  }
}

TEST_P(GlesKernel, FewWorkGroupsToADispatchGiveTheSameResult) {
  gles::ContextOptions options = usual_options();
  options.limits->work_group_count = {3, 2, 2};
  const Job job = ragged_job(F32, gles::Context(options));
  const Tensor expected = ragged_job().run();
  EXPECT_TRUE(same_bits(job.run(), expected));
  job.kernel->set_lws_hint({1, 1, 1});
  EXPECT_TRUE(same_bits(job.run(), expected));
  EXPECT_TRUE(has_untouched_surroundings(job.output));
}

TEST_P(GlesKernel, ARunNeitherWaitsNorCompiles) {
  const Job job = ragged_job();
  const auto cost = cost_of(gpu(), [&] { job.kernel->run(job.kernel->window()); });
  EXPECT_EQ(cost.waits, 0);
  EXPECT_EQ(cost.compilations, 0);
}

TEST_P(GlesKernel, AWindowOutsideItsOwnIsRefusedAndAnEmptyOneWritesNothing) {
  const Job job = ragged_job();
  const Window& whole = job.kernel->window();
  const auto [start, end, step] = whole[Window::Y];
  for (const Window::Dimension& rows : {Window::Dimension{start, end + step, step},
                                        {start - step, end, step},
                                        {start, end, step + 1}}) {
    EXPECT_TRUE(throws([&] { job.run({Window(whole).set(Window::Y, rows)}); }, "is not a part of"));
  }
  EXPECT_TRUE(same_bits(job.run({Window(whole).set(Window::Y, {0, 0, step})}),
                        guarded_tensor(densified(job.output.info()))));
}

TEST_P(GlesKernel, AMappedTensorIsRefusedUntilItIsLetGo) {
  const Job job = ragged_job();
  {
    const Tensor mapped = job.output.map();
    EXPECT_TRUE(throws([&] { job.kernel->run(job.kernel->window()); }, "still mapped"));
  }
  EXPECT_TRUE(job.is_right());
}

template <class Subject>
void expect_unconfigured(Subject& kernel) {
  EXPECT_FALSE(kernel.is_window_configured());
  EXPECT_TRUE(throws([&] { kernel.window(); }, "is not configured"));
  EXPECT_TRUE(throws([&] { kernel.run(Window()); }, "is not configured"));
  EXPECT_TRUE(throws([&] { kernel.kernel(); }, "is not configured"));
}

template <class Subject>
void expect_movable(const Job& job) {
  static_assert(!std::is_copy_constructible_v<Subject> && !std::is_copy_assignable_v<Subject>);
  static_assert(std::is_nothrow_move_constructible_v<Subject>);
  Subject fresh;
  expect_unconfigured(fresh);
  EXPECT_EQ(fresh.get_target(), GpuTarget::Generic);
  EXPECT_EQ(fresh.border_size(), BorderSize());
  EXPECT_FALSE(fresh.is_parallelisable());

  fresh = std::move(dynamic_cast<Subject&>(*job.kernel));
  expect_unconfigured(*job.kernel);
  EXPECT_TRUE(
      (Job{std::make_unique<Subject>(std::move(fresh)), job.output, job.expected}.is_right()));
}

TEST(GlesKernels, AMoveTakesTheConfigurationAlong) {
  Maker maker{F32, true};
  expect_movable<gles::GemmInterleave4x4Kernel>(interleave_job(maker, {5, 7}));
  expect_movable<gles::GemmTranspose1xWKernel>(transpose_job(maker, {5, 7}));
  expect_movable<gles::DepthConcatenateKernel>(concatenate_job(maker, {2, 5, 7}, 1, 1));
  expect_movable<gles::GemmMatrixMultiplyKernel>(multiply_job(maker, Shape{5, 7}, Shape{7, 3}));
}

TEST(GlesKernels, AHintAndATargetThatAreSetFirstAreKept) {
  Maker maker{F32, true};
  gles::GemmMatrixMultiplyKernel kernel;
  kernel.set_lws_hint({3, 5, 2});
  kernel.set_target(GpuTarget::Bifrost);
  gles::Tensor output;
  kernel.configure(maker.input({5, 7}), maker.input({7, 3}), output, 1, false);
  EXPECT_EQ(kernel.kernel().local_size(), (NDRange{3, 5, 2}));
  EXPECT_EQ(kernel.get_target(), GpuTarget::Bifrost);
  EXPECT_TRUE(throws([&] { kernel.set_lws_hint({4, 0, 1}); }, "4x0x1 is not positive"));
  EXPECT_TRUE(throws([&] { kernel.set_target(GpuTarget{99}); }, "no GPU target number 99"));
  EXPECT_EQ(kernel.lws_hint(), (NDRange{3, 5, 2}));
}

}  // namespace
}  // namespace muntin::test
