// A compute shader of your own, as a kernel.

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <vector>

#include <muntin/kernels.hpp>

using namespace muntin;

namespace {

const char* const threshold_source = R"(
layout(std430, binding = 0) readonly buffer Src { float src[]; };
layout(std430, binding = 1) writeonly buffer Dst { float dst[]; };

// In the order in which `execute` adds them.
layout(std140) uniform Arguments {
  int src_stride_x, src_stride_y, src_offset;
  int dst_stride_x, dst_stride_y, dst_offset;
  float threshold;
};

void main() {
  if (is_surplus()) return;
  ivec3 at = position();
  float value = src[src_offset + at.x * src_stride_x + at.y * src_stride_y];
  dst[dst_offset + at.x * dst_stride_x + at.y * dst_stride_y] = step(threshold, value);
}
)";

/// 1 where an F32 tensor reaches a threshold, and 0 elsewhere.
class ThresholdKernel final : public gles::Kernel {
 public:
  static Status validate(const TensorInfo& src, const TensorInfo& dst) {
    if (src.type() != DataType::F32) {
      return {ErrorCode::Unsupported, "ThresholdKernel: src is not F32: " + to_string(src)};
    }
    if (!dst.empty() && (dst.type() != src.type() || dst.shape() != src.shape())) {
      return {ErrorCode::InvalidArgument, "ThresholdKernel: dst must be " + to_string(src)};
    }
    return {};
  }

  void configure(const gles::Tensor& src, gles::Tensor& dst, float threshold) {
    if (const Status status = validate(src.info(), dst.info()); !status) {
      throw Error(status.code(), status.message());
    }
    configure_kernel(src.context(), {"threshold", threshold_source}, Window(src.shape()));
    if (dst.info().empty()) dst = gles::Tensor(src.context(), src.info());
    src_ = src;
    dst_ = dst;
    threshold_ = threshold;
  }

  std::string name() const override { return "ThresholdKernel"; }

 private:
  void execute(const Window& window) override {
    for (const Window& plane : window.slices(2)) {
      unsigned idx = 0;
      add_2D_tensor_argument(idx, src_, 0, plane);
      add_2D_tensor_argument(idx, dst_, 1, plane);
      add_argument(idx, threshold_);
      enqueue(plane);
    }
  }

  gles::Tensor src_;
  gles::Tensor dst_;
  float threshold_ = 0;
};

}  // namespace

int main() try {
  if (gles::adapters().empty()) {
    std::cerr << "There is no OpenGL ES 3.1 adapter.\n";
    return 77;
  }
  const std::vector<float> values{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8};
  const auto src = gles::Tensor::copy_of(gles::Context::shared(), {values.data(), {2, 2, 3}});

  gles::Tensor dst;
  ThresholdKernel kernel;
  kernel.set_lws_hint({8, 4});
  kernel.configure(src, dst, 4.5F);
  kernel.run(kernel.window());
  const Tensor result = dst.read();

  std::cout << kernel.name() << " ran in work groups of " << to_string(kernel.kernel().local_size())
            << '\n';
  const std::vector<float> expected{0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 1, 1};
  return std::ranges::equal(result.values<float>(), expected) ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
