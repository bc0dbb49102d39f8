#include "gles/watchdog.hpp"

#include <algorithm>

namespace muntin::gles {

Watchdog Watchdog::of(GpuTarget target) {
  const auto powers_of_two = [](int steps, int iterations) {
    return Watchdog{Index{1} << steps, Index{1} << iterations};
  };
  switch (target) {
    // 67 million multiply-adds: an estimated 130 ms on a Mali-T720.
    case GpuTarget::Midgard:
    case GpuTarget::Bifrost:
    case GpuTarget::VideoCore: return powers_of_two(23, 18);
    // The smallest of these have about eight times that speed.
    case GpuTarget::Valhall:
    case GpuTarget::Adreno: return powers_of_two(26, 18);
    // An estimated 400 ms on a small Vivante. Less would starve a desktop's GPU.
    case GpuTarget::Generic: return powers_of_two(28, 18);
    // An estimated 1.4 s on a Jetson Nano.
    case GpuTarget::Nvidia: return powers_of_two(34, 22);
    // Mesa's llvmpipe has no watchdog, but silently ends an invocation's loops.
    case GpuTarget::Software: break;
  }
  return {.submission_steps = Index{1} << 40, .loop_limit = 65535};
}

Watchdog stricter(const Watchdog& a, const Watchdog& b) {
  return {std::min(a.submission_steps, b.submission_steps), std::min(a.loop_limit, b.loop_limit)};
}

}  // namespace muntin::gles
