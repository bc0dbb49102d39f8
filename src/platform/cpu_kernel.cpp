#include "core/error.hpp"
#include "muntin/cpu/kernel.hpp"
#include "platform/isa.hpp"

namespace muntin::cpu {

void Kernel::run_op(const TensorPack& tensors, const Window& window, const ThreadInfo& info) const {
  check_window(window);
  for (const Expectation& expected : expected_) check_tensor(tensors, expected);
  if (window.iterations() > 0) execute(tensors, window, info);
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
  configure_window(window);
}

void Kernel::check_tensor(const TensorPack& tensors, const Expectation& expected) const {
  const auto& [slot, info] = expected;
  const ConstTensorView* tensor = tensors.get_const_tensor(slot);
  if (tensor == nullptr && info.empty()) return;
  const auto refuse = [&, slot = slot](const std::string& fault) {
    fail(ErrorCode::InvalidArgument, "{}: {} {}", name(), slot, fault);
  };
  if (tensor == nullptr) return refuse("is missing from the pack");
  if (tensor->info() != info) {
    refuse(text("is {}, but the kernel was configured for {}", tensor->info(), info));
  }
  if (tensor->data() == nullptr && info.elements() > 0) refuse("has no memory");
  if (is_dst(slot) && tensors.get_tensor(slot) == nullptr) refuse("is read-only");
}

}  // namespace muntin::cpu
