#include "muntin/cpu/kernel.hpp"
#include "platform/isa.hpp"
#include "platform/tensor_checks.hpp"

namespace muntin::cpu {

void Kernel::run_op(const TensorPack& tensors, const Window& window, const ThreadInfo& info) const {
  const bool is_whole = &window == &this->window();
  if (!is_whole) check_window(window);
  for (const auto& [slot, expected] : expected_) {
    if (!slot_is_right(tensors, slot, expected)) check_slot(name(), tensors, slot, expected);
  }
  if (is_whole ? has_work_ : window.iterations() > 0) execute(tensors, window, info);
}

void Kernel::run_nd(const Window& window, const ThreadInfo& info,
                    const Window& /*thread_locator*/) const {
  run(window, info);
}

std::size_t Kernel::get_mws(const CpuInfo& /*cpu*/, std::size_t /*thread_count*/) const {
  return default_mws;
}

void Kernel::set_isa(Isa isa) { isa_ = usable_isa(isa); }

void Kernel::configure_kernel(const Window& window, std::vector<Expectation> tensors) {
  expected_ = std::move(tensors);
  has_work_ = window.iterations() > 0;
  configure_window(window);
}

}  // namespace muntin::cpu
