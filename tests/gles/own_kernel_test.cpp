#include "gles/job.hpp"
#include "support/windows.hpp"

namespace muntin::test {
namespace {

/// dst = scale·src + shift, for each position of the window.
const char* const affine_source = R"(
layout(std430, binding = 0) readonly buffer Src { float src[]; };
layout(std430, binding = 2) writeonly buffer Dst { float dst[]; };
layout(std140) uniform Arguments {
#if RANK == 1
  int src_x, src_offset, dst_x, dst_offset;
#elif RANK == 2
  int src_x, src_y, src_offset, dst_x, dst_y, dst_offset;
#else
  int src_x, src_y, src_z, src_offset, dst_x, dst_y, dst_z, dst_offset;
#endif
  float scale;
  int shift;
};

void main() {
  if (is_surplus()) return;
  ivec3 p = position();
  ivec2 at = ivec2(src_offset, dst_offset) + p.x * ivec2(src_x, dst_x);
#if RANK > 1
  at += p.y * ivec2(src_y, dst_y);
#endif
#if RANK > 2
  at += p.z * ivec2(src_z, dst_z);
#endif
  dst[at.y] = scale * src[at.x] + float(shift);
}
)";

/// A kernel whose `execute` the test supplies.
class OwnKernel final : public gles::Kernel {
 public:
  using Kernel::configure_kernel;
  using Kernel::enqueue;

  OwnKernel(int rank, const Window& window, const gles::Context& context = gpu()) {
    configure_kernel(context, {"affine", affine_source, {{"RANK", std::to_string(rank)}}}, window);
  }
  std::string name() const override { return "OwnKernel"; }

  std::function<void(const Window&)> body;

 private:
  void execute(const Window& window) override { body(window); }
};

Job affine_job(int rank, const gles::Tensor& src, const gles::Tensor& dst, const Window& whole) {
  auto kernel = std::make_unique<OwnKernel>(rank, whole, src.context());
  kernel->body = [=, &self = *kernel](const Window& window) {
    const auto add =
        std::array{&OwnKernel::add_1D_tensor_argument, &OwnKernel::add_2D_tensor_argument,
                   &OwnKernel::add_3D_tensor_argument}[rank - 1];
    const unsigned each = std::array{OwnKernel::num_arguments_per_1D_tensor(),
                                     OwnKernel::num_arguments_per_2D_tensor(),
                                     OwnKernel::num_arguments_per_3D_tensor()}[rank - 1];
    for (const Window& slice : window.slices(rank)) {
      unsigned idx = 0;
      (self.*add)(idx, src, 0, slice);
      (self.*add)(idx, dst, 2, slice);
      EXPECT_EQ(idx, 2 * each);
      self.add_argument(idx, 0.5F);
      self.add_argument(idx, -3);
      self.enqueue(slice);
    }
  };
  Expected expected{dst.shape(), expanded(stored_values(src.read()), src.shape(), dst.shape())};
  for (double& value : expected.values) value = (0.5 * value) - 3;
  // One rounding, either way, of a number below 8.
  expected.bounds.assign(expected.values.size(), 8 * unit_roundoff);
  return {std::move(kernel), dst, std::move(expected)};
}

TEST(GlesOwnKernel, TakesSlicesOfOneTwoOrThreeAxesAndAnyPartition) {
  Maker maker{DataType::F32, true};
  for (const int rank : {1, 2, 3}) {
    for (const Shape& shape : {Shape{70}, {2, 3, 5, 19}}) {
      const gles::Tensor src = maker.input(shape);
      const Job job = affine_job(rank, src, maker.output(shape), Window(shape));
      EXPECT_TRUE(job.is_right()) << rank;
      EXPECT_TRUE(matches(job.run(random_partition(Window(shape), 5, maker.random)), job.expected));
    }
  }
}

TEST(GlesOwnKernel, ReadsBroadcastAxesAndNegativeStrides) {
  Maker maker{DataType::F32, true};
  const Shape shape{2, 3, 5, 4};
  const gles::Tensor backwards =
      maker.input({12}).view(11, f32({3, 1, 4}).with_strides({-1, 7, -3}));
  for (const int rank : {1, 2, 3}) {
    EXPECT_TRUE(affine_job(rank, backwards, maker.output(shape), Window(shape)).is_right());
  }
}

TEST(GlesOwnKernel, VisitsOnlyTheStepsOfItsWindow) {
  Maker maker;
  const Window window = Window().set(0, {1, 11, 3}).set(1, {2, 7, 2}).set(2, {0, 5, 4});
  const gles::Tensor src = maker.input({5, 7, 11});
  for (const int rank : {1, 2, 3}) {
    Job job = affine_job(rank, src, maker.output(src.shape()), window);
    std::vector<double> visited(job.expected.values.size(), not_a_number);
    for (const Coordinates& at : window) {
      visited[offset_of(src.info(), at)] = job.expected.values[offset_of(src.info(), at)];
    }
    job.expected.values = visited;
    EXPECT_TRUE(job.is_right()) << rank;
  }
}

TEST(GlesOwnKernel, TakesAHintAndAsManyDispatchesAsTheLimitsNeed) {
  gles::ContextOptions options = usual_options();
  options.limits->work_group_count = {3, 2, 2};
  Maker maker{DataType::F32, true, Random(), gles::Context(options)};
  const gles::Tensor src = maker.input({7, 13, 20});
  const Job job = affine_job(3, src, maker.output(src.shape()), Window(src.shape()));
  for (const NDRange& hint : {NDRange{1, 1, 1}, NDRange{3, 5, 2}}) {
    job.kernel->set_lws_hint(hint);
    EXPECT_EQ(job.kernel->kernel().local_size(), hint);
    EXPECT_TRUE(job.is_right());
  }
}

TEST(GlesOwnKernel, MissingArgumentsAndBindingsAreRefused) {
  const gles::Tensor tensor = poisoned(f32({4}));
  OwnKernel kernel(1, Window(tensor.shape()));
  unsigned idx = 0;
  kernel.body = [&](const Window& window) { kernel.enqueue(window); };
  const auto run = [&] { kernel.run(kernel.window()); };
  kernel.add_1D_tensor_argument(idx, tensor, 0, kernel.window());
  EXPECT_TRUE(throws(run, "OwnKernel: the shader's uniform block has"));
  kernel.add_1D_tensor_argument(idx, tensor, 1, kernel.window());
  kernel.add_argument(idx, 1.0F);
  kernel.add_argument(idx, 1);
  EXPECT_TRUE(throws(run, "no tensor was added for the binding point 2"));
}

TEST(GlesOwnKernel, WrongArgumentsAreRefused) {
  const gles::Tensor tensor = poisoned(f32({4}));
  OwnKernel kernel(1, Window(tensor.shape()));
  const auto add = [&](const gles::Tensor& given, unsigned point, const Window& window) {
    unsigned idx = 0;
    return status_of([&] { kernel.add_1D_tensor_argument(idx, given, point, window); });
  };
  EXPECT_TRUE(says(add({}, 0, {}), "the GPU tensor is empty"));
  EXPECT_TRUE(says(add({gles::Context(usual_options()), f32({4})}, 0, {}), "another context"));
  EXPECT_TRUE(says(add(tensor, 9999, {}), "there is no binding point 9999"));
  EXPECT_TRUE(says(add(tensor, 0, Window().set(0, {4, 5})), "starts outside F32 4"));
  unsigned idx = 4096;
  EXPECT_TRUE(throws([&] { kernel.add_argument(idx, 1); }, "4096 arguments at most"));
  EXPECT_TRUE(throws([&] { kernel.enqueue(Window({2, 1, 1, 4})); }, "along each of X, Y and Z"));
  EXPECT_TRUE(throws([&] { kernel.configure_kernel(gpu(), {"wrong", "?"}, {}); }, "\"wrong\""));
}

}  // namespace
}  // namespace muntin::test
