#include <epoxy/gl.h>

#include "gles/job.hpp"
#include "muntin/muntin.hpp"
#include "support/networks.hpp"

namespace muntin::test {
namespace {

/// Puts another function behind one of libepoxy's pointers, for a while.
template <class Function>
class Replaced {
 public:
  Replaced(Function& pointer, std::type_identity_t<Function> replacement)
      : pointer_(pointer), original_(std::exchange(pointer, replacement)) {}
  Replaced(const Replaced&) = delete;
  Replaced& operator=(const Replaced&) = delete;
  ~Replaced() { pointer_ = original_; }

 private:
  Function& pointer_;
  Function original_;
};

testing::AssertionResult reports_reset(const std::function<void()>& action) {
  const Status status = status_of(action);
  if (status.code() != ErrorCode::Device) return testing::AssertionFailure() << status.message();
  return says(status, "the GPU was reset");
}

class GlesReset : public testing::Test {
 protected:
  void SetUp() override {
    const gles::Context::Scope scope(context);
    if (epoxy_gl_version() < 32 && !epoxy_has_gl_extension("GL_KHR_robustness") &&
        !epoxy_has_gl_extension("GL_EXT_robustness")) {
      GTEST_SKIP() << "this driver cannot tell of resets";
    }
  }

  /// As a driver does, this one tells only once.
  static void after_a_reset(const std::function<void()>& action) {
    static GLenum status;
    status = GL_GUILTY_CONTEXT_RESET;
    const auto mock = []() -> GLenum { return std::exchange(status, GL_NO_ERROR); };
    const Replaced core(glGetGraphicsResetStatus, mock);
    const Replaced ext(glGetGraphicsResetStatusEXT, mock);
    const Replaced khr(glGetGraphicsResetStatusKHR, mock);
    action();
  }

  gles::Context context{usual_options()};
  gles::Tensor tensor = gles::Tensor::copy_of(context, Random().tensor({100}));
};

TEST_F(GlesReset, AWaitReportsItsCause) {
  after_a_reset([&] { EXPECT_TRUE(throws([&] { context.finish(); }, "hung or faulted")); });
}

TEST_F(GlesReset, NothingIsMapped) {
  after_a_reset([&] { EXPECT_TRUE(reports_reset([&] { tensor.map(); })); });
}

TEST_F(GlesReset, ASessionGivesNoResult) {
  const Shape shape{1, 3, 8, 12};
  const Tensor image = Random().tensor(shape);
  Session session(image_network(shape), {.device = Device::Gles, .context = context});
  after_a_reset([&] { EXPECT_TRUE(reports_reset([&] { session.run({{"", image}}); })); });
  EXPECT_TRUE(reports_reset([&] { session.run({{"", image}}); }));
}

TEST_F(GlesReset, AllLaterCallsFailButOtherContextsWork) {
  after_a_reset([&] { EXPECT_TRUE(reports_reset([&] { tensor.read(); })); });
  EXPECT_TRUE(reports_reset([&] { tensor.read(); }));
  EXPECT_TRUE(reports_reset([&] { tensor.write(Random().tensor({100})); }));
  EXPECT_TRUE(reports_reset([&] { gles::Tensor(context, f32({4})); }));
  EXPECT_TRUE(reports_reset([&] { gles::Tensor::wrap(context, 12345, f32({4})); }));
  EXPECT_TRUE(reports_reset([&] { gles::KernelLibrary(context).build({"wrong", "?"}, {1}); }));
  Maker maker;
  EXPECT_TRUE(multiply_job(maker, Shape{4, 8}, Shape{8, 4}).is_right());
}

TEST_F(GlesReset, AnErrorFlagIsEnough) {
  {
    const Replaced mock(glGetError, []() -> GLenum { return GL_CONTEXT_LOST; });
    const gles::Context::Scope scope(context);
  }
  EXPECT_TRUE(reports_reset([&] { tensor.read(); }));
}

TEST_F(GlesReset, TheSharedContextIsReplaced) {
  const gles::Context lost = gles::Context::shared();
  after_a_reset([&] { EXPECT_TRUE(reports_reset([&] { lost.finish(); })); });
  EXPECT_NE(gles::Context::shared(), lost);
  EXPECT_NO_THROW(gles::Context::shared().finish());
}

/// The work groups in each submission that `action` makes.
std::vector<Index> submissions_of(const gles::Context& context,
                                  const std::function<void()>& action) {
  const gles::Context::Scope scope(context);
  action();  // libepoxy sets its pointers at their first call.
  glFlush();
  static std::vector<Index> groups;
  static const auto dispatch = glDispatchCompute;
  groups = {0};
  const Replaced flushes(glFlush, [] { groups.push_back(0); });
  const Replaced dispatches(glDispatchCompute, [](GLuint x, GLuint y, GLuint z) {
    groups.back() += Index{x} * y * z;
    dispatch(x, y, z);
  });
  action();
  return groups;
}

class GlesSmallMali : public testing::Test {
 protected:
  static gles::Context open() {
    gles::ContextOptions options = usual_options();
    options.target = GpuTarget::Midgard;
    return gles::Context(options);
  }

  /// What is safe in one submission.
  static constexpr Index most_multiply_adds = Index{1} << 26;
  Maker maker{.context = open()};
};

TEST_F(GlesSmallMali, ALongGemmIsSubmittedInPiecesAndStaysRight) {
  const Index depth = 1024;
  const gles::Tensor a = maker.input({320, depth});
  // With an identity for B, the result needs no reference.
  std::vector<double> identity(depth * 256);
  for (Index i = 0; i < 256; ++i) identity[(i * 256) + i] = 1;
  const gles::Tensor b = uploaded(tensor_of(f32({depth, 256}), identity), 0, maker.context);
  gles::Tensor product = maker.output({320, 256});
  gles::GemmMatrixMultiplyKernel kernel;
  kernel.configure(a, b, product, 1, false);
  const Index group_multiply_adds =
      16 * kernel.kernel().local_size().x * kernel.kernel().local_size().y * depth;

  const auto groups = submissions_of(maker.context, [&] { kernel.run(kernel.window()); });
  EXPECT_GT(groups.size(), 1);
  EXPECT_LE(std::ranges::max(groups) * group_multiply_adds, most_multiply_adds);
  const gles::Tensor expected = a.view(0, f32({320, 256}).with_strides({depth, 1}));
  EXPECT_TRUE(same_bits(product.read(), expected.read()));
}

TEST_F(GlesSmallMali, ShortDispatchesAreSubmittedBeforeTheyAddUp) {
  const Job job = multiply_job(maker, Shape{128, 64}, Shape{64, 128});
  const Index runs = 2 * most_multiply_adds / (128 * 128 * 64);
  const auto groups = submissions_of(maker.context, [&] {
    for (Index run = 0; run < runs; ++run) job.kernel->run(job.kernel->window());
  });
  EXPECT_GE(groups.size(), 3);
  EXPECT_LE(groups.size(), 5);
}

}  // namespace
}  // namespace muntin::test
