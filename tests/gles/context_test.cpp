#include <epoxy/egl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "gles/adapter.hpp"
#include "gles/job.hpp"

namespace muntin::test {
namespace {

testing::AssertionResult multiplies(const gles::Context& context, unsigned seed = 1) {
  Maker maker{DataType::F32, true, Random(seed), context};
  return multiply_job(maker, Shape{5, 9}, Shape{9, 7}).is_right();
}

TEST(GlesAdapters, HardwareComesFirstAndEachMeetsTheMinimumLimits) {
  const std::vector<gles::Adapter> all = gles::adapters();
  ASSERT_FALSE(all.empty());
  EXPECT_TRUE(std::ranges::is_partitioned(
      all, [](const gles::Adapter& adapter) { return adapter.target != GpuTarget::Software; }));
  const gles::Limits least;
  for (const gles::Adapter& adapter : all) {
    EXPECT_TRUE(adapter.version.starts_with("OpenGL ES 3.")) << adapter.version;
    EXPECT_EQ(adapter.target, gles::target_of_renderer(adapter.renderer));
    EXPECT_GE(adapter.limits.work_group_count.z, least.work_group_count.z);
    EXPECT_GE(adapter.limits.work_group_size.x, least.work_group_size.x);
    EXPECT_GE(adapter.limits.work_group_invocations, least.work_group_invocations);
    EXPECT_GE(adapter.limits.shared_memory_bytes, least.shared_memory_bytes);
    EXPECT_GE(adapter.limits.storage_blocks, least.storage_blocks);
    EXPECT_GE(adapter.limits.storage_block_bytes, least.storage_block_bytes);
    EXPECT_LE(adapter.limits.storage_alignment, least.storage_alignment);
  }
}

TEST(GlesAdapters, EachCanBeChosenAndNoOther) {
  const std::vector<gles::Adapter> all = gles::adapters();
  const auto count = static_cast<int>(all.size());
  for (int index = 0; index < count; ++index) {
    const gles::Context context({.adapter = index});
    EXPECT_EQ(context.adapter().renderer, all[index].renderer);
    EXPECT_TRUE(multiplies(context));
  }
  for (const int index : {-1, count, std::numeric_limits<int>::max()}) {
    const Status status = status_of([&] { gles::Context({.adapter = index}); });
    EXPECT_TRUE(says(status, text("there is no OpenGL ES adapter {};", index)));
    EXPECT_TRUE(says(status, all[0].renderer));
  }
}

TEST(GpuTarget, FollowsFromTheRenderer) {
  using enum GpuTarget;
  const std::pair<std::string_view, GpuTarget> cases[] = {
      {"Mali-T860", Midgard},
      {"Mali-T760 (Panfrost)", Midgard},
      {"Mali-G31", Bifrost},
      {"Mali-G52 r1 (Panfrost)", Bifrost},
      {"Mali-G76", Bifrost},
      {"Mali-G57", Valhall},
      {"Mali-G310", Valhall},
      {"Mali-G710 MC10", Valhall},
      {"Immortalis-G715", Valhall},
      {"Adreno (TM) 640", Adreno},
      {"FD630", Adreno},
      {"NVIDIA H100 80GB HBM3/PCIe/SSE2", Nvidia},
      {"GeForce GTX 1060/PCIe/SSE2", Nvidia},
      {"llvmpipe (LLVM 15.0.6, 256 bits)", Software},
      {"Google SwiftShader", Software},
      {"V3D 4.2.14.0", VideoCore},
      {"AMD Radeon Graphics (radeonsi, renoir)", Generic},
      {"", Generic}};
  for (const auto& [renderer, target] : cases) {
    EXPECT_EQ(gles::target_of_renderer(renderer), target) << renderer;
  }
}

TEST(GpuTarget, ParsesItsOwnName) {
  for (const GpuTarget target : all_targets) {
    EXPECT_EQ(gles::parse_target(to_string(target)), target);
  }
  EXPECT_TRUE(throws([] { gles::parse_target("mali"); }, "the targets are: generic, midgard"));
}

TEST(GlesContext, LimitsOnlyEverGetStricter) {
  gles::ContextOptions options = usual_options();
  gles::Limits expected = gpu().adapter().limits;
  options.limits->work_group_invocations = expected.work_group_invocations = 32;
  options.limits->shared_memory_bytes = expected.shared_memory_bytes = 0;
  options.limits->storage_block_bytes = Index{1} << 50;
  options.target = GpuTarget::Nvidia;
  const gles::Context context(options);
  expected.storage_block_bytes = context.adapter().limits.storage_block_bytes;
  EXPECT_LT(expected.storage_block_bytes, Index{1} << 31);
  EXPECT_EQ(context.adapter().limits, expected);
  EXPECT_EQ(context.adapter().target, GpuTarget::Nvidia);
  EXPECT_TRUE(multiplies(context));

  options.limits->work_group_count.y = 0;
  EXPECT_TRUE(throws([&] { gles::Context{options}; }, "must be positive"));
}

TEST(GlesContext, ServesManyThreadsAtOnce) {
  const gles::Context contexts[] = {gpu(), gles::Context(usual_options())};
  std::vector<std::jthread> threads;
  for (unsigned thread = 0; thread < 6; ++thread) {
    threads.emplace_back([&, thread] {
      for (unsigned round = 0; round < 10; ++round) {
        EXPECT_TRUE(multiplies(contexts[(thread + round) % 2], (100 * thread) + round));
      }
    });
  }
}

TEST(GlesContext, ScopesNestAndPutBackWhatWasCurrent) {
  const gles::Context other(usual_options());
  EXPECT_EQ(eglGetCurrentContext(), EGL_NO_CONTEXT);
  {
    const gles::Context::Scope outer(gpu());
    EGLContext ours = eglGetCurrentContext();
    EXPECT_NE(ours, EGL_NO_CONTEXT);
    glEnable(0);  // The application's error is not the next call's.
    EXPECT_TRUE(multiplies(gpu()));
    EXPECT_TRUE(multiplies(other));
    EXPECT_EQ(eglGetCurrentContext(), ours);
  }
  EXPECT_EQ(eglGetCurrentContext(), EGL_NO_CONTEXT);
}

TEST(GlesContext, ACallReachesItsOwnContextFromInsideAnothersScope) {
  const gles::Context other(usual_options());
  const Tensor source = Random().tensor({100});
  const gles::Tensor tensor = gles::Tensor::copy_of(gpu(), source);
  const gles::Context::Scope outer(gpu());
  const gles::Context::Scope inner(other);
  EGLContext theirs = eglGetCurrentContext();
  EXPECT_TRUE(same_bits(tensor.read(), source));
  EXPECT_TRUE(multiplies(gpu()));
  EXPECT_EQ(eglGetCurrentContext(), theirs);
}

TEST(GlesContext, TheChildOfAForkIsRefusedAndTheParentGoesOn) {
  auto tensor = std::make_unique<gles::Tensor>(gles::Context(usual_options()), f32({100}));
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(20);
    const bool is_refused =
        throws([&] { tensor->read(); }, "before a fork") &&
        throws([] { gles::Context(usual_options()).finish(); }, "before a fork");
    tensor.reset();
    _exit(is_refused ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(multiplies(tensor->context()));
}

/// With an EGL context of the application's own, which is current.
class GlesApplication : public testing::Test {
 protected:
  void SetUp() override {
    {
      const gles::Context::Scope scope(gpu());
      display_ = eglGetCurrentDisplay();
    }
    const EGLint wanted[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0,
                             EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 3, EGL_NONE};
    EGLConfig config = nullptr;
    EGLint count = 0;
    ASSERT_TRUE(eglChooseConfig(display_, wanted, &config, 1, &count) && count > 0);
    own_ = eglCreateContext(display_, config, EGL_NO_CONTEXT, version);
    ASSERT_NE(own_, EGL_NO_CONTEXT);
    set_current(true);
  }

  void TearDown() override {
    set_current(false);
    eglDestroyContext(display_, own_);
  }

  void set_current(bool is_current) const {
    EXPECT_TRUE(eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE,
                               is_current ? own_ : EGL_NO_CONTEXT));
  }
  bool is_current() const { return eglGetCurrentContext() == own_; }

  static GLuint new_buffer(Index bytes, const void* data = nullptr) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, bytes, data, GL_STATIC_DRAW);
    return buffer;
  }

 private:
  EGLDisplay display_ = EGL_NO_DISPLAY;
  EGLContext own_ = EGL_NO_CONTEXT;
};

TEST_F(GlesApplication, ItsContextIsPutBackAfterEveryCallAndEveryError) {
  EXPECT_FALSE(gles::adapters().empty());
  EXPECT_TRUE(is_current());
  EXPECT_TRUE(multiplies(gles::Context(usual_options())));
  EXPECT_TRUE(is_current());
  EXPECT_TRUE(throws([] { gles::Tensor::wrap(gpu(), 1U << 30, f32({1})); }, "has no buffer"));
  EXPECT_TRUE(is_current());
  EXPECT_EQ(glGetError(), GL_NO_ERROR);
}

TEST_F(GlesApplication, ItsContextCanBeAdoptedWhateverErrorItLeft) {
  const gles::Context adopted = gles::Context::adopt_current();
  EXPECT_EQ(adopted.adapter().renderer, gpu().adapter().renderer);
  glEnable(0);
  EXPECT_TRUE(multiplies(adopted));
  EXPECT_TRUE(is_current());
  EXPECT_TRUE(throws([] { gles::Context::adopt_current({.adapter = 0}); }, "its adapter already"));
}

TEST_F(GlesApplication, AnAdoptedContextIsRefusedWhereItIsNotCurrent) {
  const gles::Context adopted = gles::Context::adopt_current();
  const auto expect_refusal = [&] {
    EXPECT_TRUE(throws([&] { adopted.finish(); }, "is not current on this thread"));
    EXPECT_TRUE(throws([] { gles::Context::adopt_current(); }, "no EGL context is current"));
  };
  std::jthread(expect_refusal).join();
  set_current(false);
  expect_refusal();
  set_current(true);
  EXPECT_NO_THROW(adopted.finish());
}

TEST_F(GlesApplication, AnAdoptedContextIsRefusedInsideAnothersScope) {
  const gles::Context adopted = gles::Context::adopt_current();
  const gles::Context::Scope outer(adopted);
  const gles::Context::Scope inner(gpu());
  EXPECT_TRUE(throws([&] { adopted.finish(); }, "is not current on this thread"));
}

TEST_F(GlesApplication, ItsBuffersAreUsedInPlaceAndStayItsOwn) {
  const Tensor a = Random().tensor({5, 5});
  const GLuint source = new_buffer(100, a.data());
  const GLuint result = new_buffer(100);
  {
    const gles::Context adopted = gles::Context::adopt_current();
    const gles::Tensor factor = gles::Tensor::wrap(adopted, source, a.info());
    gles::Tensor dst = gles::Tensor::wrap(adopted, result, a.info());
    gles::Gemm gemm;
    gemm.configure(factor, factor, {}, dst);
    gemm.run();
  }
  EXPECT_TRUE(glIsBuffer(source));
  glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
  glBindBuffer(GL_ARRAY_BUFFER, result);
  const void* mapped = glMapBufferRange(GL_ARRAY_BUFFER, 0, 100, GL_MAP_READ_BIT);
  ASSERT_NE(mapped, nullptr);
  EXPECT_TRUE(matches({mapped, a.info()}, product_of(a, a)));
}

TEST_F(GlesApplication, ABufferOfTheWrongSizeCannotBeWrapped) {
  const gles::Context adopted = gles::Context::adopt_current();
  const auto wrap = [&](GLuint buffer) {
    return status_of([&] { gles::Tensor::wrap(adopted, buffer, f16({3})); });
  };
  EXPECT_TRUE(wrap(new_buffer(8)).ok());
  EXPECT_TRUE(says(wrap(new_buffer(6)), "has 6 bytes, which is not a positive multiple of 4"));
  EXPECT_TRUE(says(wrap(new_buffer(0)), "has 0 bytes"));
  EXPECT_TRUE(says(wrap(new_buffer(4)), "does not lie in a buffer of 4 bytes"));
  EXPECT_TRUE(says(wrap(0), "the context has no buffer 0"));
}

TEST_F(GlesApplication, ATensorThatDiesWhileItsContextIsNotCurrentIsFreedAtTheNextCall) {
  const gles::Context adopted = gles::Context::adopt_current();
  gles::Tensor tensor(adopted, f32({100}));
  Tensor mapped = tensor.map();
  const GLuint buffer = tensor.buffer();
  set_current(false);
  tensor = {};
  mapped = {};
  set_current(true);
  EXPECT_TRUE(glIsBuffer(buffer));
  adopted.finish();
  EXPECT_FALSE(glIsBuffer(buffer));
}

}  // namespace
}  // namespace muntin::test
