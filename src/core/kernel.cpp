#include "muntin/kernel.hpp"

#include <utility>

#include "core/error.hpp"

namespace muntin {

Kernel::Kernel(Kernel&& other) noexcept : window_(std::exchange(other.window_, std::nullopt)) {}

Kernel& Kernel::operator=(Kernel&& other) noexcept {
  window_ = std::exchange(other.window_, std::nullopt);
  return *this;
}

void Kernel::refuse_unconfigured() const {
  fail(ErrorCode::InvalidArgument, "{}: the kernel is not configured", name());
}

void Kernel::check_window(const Window& part) const {
  if (&part != &window() && !window().contains(part)) {
    fail(ErrorCode::InvalidArgument, "{}: the window {} is not a part of the kernel's window {}",
         name(), part, window());
  }
}

}  // namespace muntin
