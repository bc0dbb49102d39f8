#include "runtime/long_kernels.hpp"

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/workload.hpp"

namespace muntin::runtime {
namespace {

/// A part of a kernel's window, as a kernel.
class KernelSlice final : public cpu::Kernel {
 public:
  KernelSlice(const cpu::Kernel& whole, const Window& part) : whole_(whole) {
    configure_kernel(part, {});
  }

  std::string name() const override { return whole_.name(); }
  std::size_t get_mws(const CpuInfo& cpu, std::size_t thread_count) const override {
    return whole_.get_mws(cpu, thread_count);
  }
  cpu::Split preferred_split(int thread_count) const override {
    return whole_.preferred_split(thread_count);
  }

 private:
  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override {
    whole_.run_op(tensors, window, info);
  }

  const cpu::Kernel& whole_;
};

/// Whole matrices or images go first. Within one, slices stay square, so that a GEMM's still reuse
/// what they load.
int axis_to_halve(const Window& window) {
  for (int axis = max_rank - 1; axis > Window::Y; --axis) {
    if (window[axis].iterations() > 1) return axis;
  }
  const auto extent = [&](int axis) {
    return window[axis].iterations() > 1 ? window[axis].end - window[axis].start : 0;
  };
  return extent(Window::X) > extent(Window::Y) ? Window::X : Window::Y;
}

template <class Visit>
void for_each_slice(const Window& window, Index most_positions, const Visit& visit) {
  if (window.iterations() <= most_positions) return visit(window);
  const int axis = axis_to_halve(window);
  for (const Index half : {0, 1})
    for_each_slice(window.split(axis, half, 2), most_positions, visit);
}

}  // namespace

double estimated_cycles(const cpu::Kernel& kernel) {
  const auto positions = static_cast<double>(kernel.window().iterations());
  if (const auto* own = dynamic_cast<const cpu::EngineKernel*>(&kernel))
    return positions * own->cycles();
  return positions * cpu::cycles_worth_a_thread /
         static_cast<double>(kernel.get_mws(CpuInfo::host(), 1));
}

void schedule_in_slices(Scheduler& scheduler, const cpu::Kernel& kernel, const TensorPack& tensors,
                        Interruption& interruption) {
  if (!kernel.is_parallelisable()) return scheduler.schedule_op(kernel, tensors);
  const double share = most_uninterrupted_cycles / estimated_cycles(kernel);
  const auto per_thread =
      static_cast<Index>(share * static_cast<double>(kernel.window().iterations()));
  const Index most_positions = std::max<Index>(per_thread, 1) * scheduler.thread_count();
  for_each_slice(kernel.window(), most_positions, [&](const Window& part) {
    interruption.check();
    scheduler.schedule_op(KernelSlice(kernel, part), tensors);
  });
}

}  // namespace muntin::runtime
