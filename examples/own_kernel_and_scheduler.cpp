// A kernel of your own, run on threads of your own.

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <thread>
#include <vector>

#include <muntin/kernels.hpp>

using namespace muntin;

namespace {

/// Reverses each row of a dense F32 tensor.
class MirrorKernel final : public cpu::Kernel {
 public:
  static Status validate(const TensorInfo& src, const TensorInfo& dst) {
    if (src.type() != DataType::F32 || src.rank() == 0 || !src.is_dense()) {
      return {ErrorCode::Unsupported, "MirrorKernel: src is not dense F32 rows: " + to_string(src)};
    }
    if (!dst.empty() && dst != src) {
      return {ErrorCode::InvalidArgument, "MirrorKernel: dst must be " + to_string(src)};
    }
    return {};
  }

  void configure(const TensorInfo& src, TensorInfo& dst) {
    if (const Status status = validate(src, dst); !status) {
      throw Error(status.code(), status.message());
    }
    dst = src;
    // One position for each row, so that no row is divided.
    configure_kernel(Window(src.shape()).set(Window::X, {0, 1}),
                     {{Slot::Src0, src}, {Slot::Dst0, dst}});
  }

  std::string name() const override { return "MirrorKernel"; }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const ConstTensorView& src = *tensors.get_const_tensor(Slot::Src0);
    const TensorView& dst = *tensors.get_tensor(Slot::Dst0);
    for (const Coordinates& at : window) {
      const auto row = src.values<float>().subspan(offset_of(src.info(), at), src.shape()[-1]);
      std::ranges::reverse_copy(row, dst.values<float>().begin() + offset_of(dst.info(), at));
    }
  }
};

/// Starts threads for each job. A real host would hand the tasks to the pool that it has.
class HostScheduler final : public Scheduler {
 public:
  int thread_count() const override { return 3; }

  void run_tasks(int count, Tasks& tasks) override {
    std::atomic<int> next = 0;
    const auto work = [&](int thread) {
      for (int task = next++; task < count; task = next++) tasks.run(task, thread);
    };
    std::vector<std::jthread> helpers;
    for (int thread = 1; thread < thread_count(); ++thread) helpers.emplace_back(work, thread);
    work(0);
  }
};

}  // namespace

int main() try {
  const Tensor src(TensorInfo({6, 2}, DataType::F32));
  std::iota(src.values<float>().begin(), src.values<float>().end(), 0.0F);

  TensorInfo dst_info;
  MirrorKernel mirror;
  mirror.configure(src.info(), dst_info);
  const Tensor dst(dst_info);
  HostScheduler scheduler;
  scheduler.schedule_op(mirror, {{Slot::Src0, src}, {Slot::Dst0, dst}});

  std::cout << mirror.name() << " ran the window " << to_string(mirror.window()) << '\n';
  const std::vector<float> expected{1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10};
  return std::ranges::equal(dst.values<float>(), expected) ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
