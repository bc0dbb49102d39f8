#include "cpu/kernels/polyphase.hpp"

namespace muntin::cpu {

Polyphase::Polyphase(const ops::SlidingAxis& axis, bool is_transposed)
    : input(is_transposed ? axis.output : axis.input),
      output(is_transposed ? axis.input : axis.output),
      kernel(axis.kernel),
      stride(is_transposed ? 1 : axis.stride),
      phases(is_transposed ? std::min(axis.stride, output) : 1) {
  const auto phase_of = [&](Index tap) {
    return is_transposed ? ((axis.source(0, tap) % axis.stride) + axis.stride) % axis.stride : 0;
  };
  const auto offset_of = [&](Index tap) {
    const Index distance = axis.source(0, tap);
    return is_transposed ? (phase_of(tap) - distance) / axis.stride : distance;
  };
  for (Index tap = 0; tap < kernel; ++tap) {
    if (phase_of(tap) < period()) phases[phase_of(tap)].push_back({tap, offset_of(tap)});
  }
  const auto [least, greatest] = std::minmax({offset_of(0), offset_of(kernel - 1)});
  offsets = {least, greatest - least + 1};
}

}  // namespace muntin::cpu
