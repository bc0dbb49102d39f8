#include "cpu/recurrent/state_gemm.hpp"

#include <array>

#include "cpu/gemm/kernel_base.hpp"

namespace muntin::cpu {
namespace {

constexpr Index most_strip_rows = 16;

class StateJob final : public GemmJob<float> {
 public:
  StateJob(const StateGemm::Arguments& arguments, Index steps) : a_(arguments.a) {
    depth = steps;
    b = arguments.weights;
    bias = arguments.bias;
    addend = arguments.addend;
    c = arguments.dst;
  }

  void locate(const DepthBlock& block, micro::Rows<const float*> table) override {
    point_to_rows(a_.from(block.rows.first, block.stretch.first), block, table);
  }
  void finish(micro::Rows<float> /*sums*/, Range /*rows*/, Range /*columns*/) override {}

 private:
  micro::Rows<const float> a_;
};

}  // namespace

/// One strip, with its panels as the window.
class StateGemm::Panels final : public Kernel {
 public:
  Panels(const StateGemm& gemm, const Arguments& arguments) : gemm_(gemm), arguments_(arguments) {
    configure_kernel(Window().set(Window::X, {0, arguments.extent.columns, gemm.tile_.panel_width}),
                     {});
  }

  std::string name() const override { return "StateGemm"; }

 private:
  void execute(const TensorPack& /*tensors*/, const Window& window,
               const ThreadInfo& /*info*/) const override {
    const Range columns(window[Window::X]);
    gemm_.multiply_strip(arguments_, columns.first, columns.count);
  }

  const StateGemm& gemm_;
  const Arguments& arguments_;
};

StateGemm::StateGemm(Isa isa, Scheduler& scheduler, micro::Extent whole, Index depth)
    : tile_(micro::select_float_gemm(isa)),
      depth_(depth),
      is_one_strip_(whole.rows <= std::min(tile_.rows, most_strip_rows)) {
  // A strip is bound by reading its weights, and each thread brings another cache for them.
  const bool outgrows_l2 = whole.columns * depth * tile_.weight_bytes > CpuInfo::host().l2_bytes;
  if (is_one_strip_ && outgrows_l2 && scheduler.thread_count() > 1) scheduler_ = &scheduler;
}

void StateGemm::multiply_strip(const Arguments& arguments, Index first_column,
                               Index columns) const {
  std::array<const float*, most_strip_rows> rows;
  for (Index m = 0; m < arguments.extent.rows; ++m) rows[m] = arguments.a[m];
  const Index column_bytes = depth_ * tile_.weight_bytes;
  const std::byte* weights = arguments.weights + (first_column * column_bytes);
  tile_.function({.a = {rows.data(), 0},
                  .segments = 1,
                  .depth = depth_,
                  .b = {weights, tile_.panel_width * column_bytes},
                  .bias = arguments.bias != nullptr ? arguments.bias + first_column : nullptr,
                  .addend = arguments.addend.from(0, first_column),
                  .c = arguments.dst.from(0, first_column),
                  .extent = {arguments.extent.rows, columns},
                  .upcoming = weights});
}

void StateGemm::operator()(const Arguments& arguments, const CpuInfo& cpu) const {
  if (uses_threads()) return scheduler_->schedule_op(Panels(*this, arguments), {});
  if (is_one_strip_) return multiply_strip(arguments, 0, arguments.extent.columns);
  StateJob job(arguments, depth_);
  multiply(tile_, job, {0, arguments.extent.rows}, {0, arguments.extent.columns}, cpu);
}

}  // namespace muntin::cpu
