#include "cpu/kernels/round_kernel.hpp"

#include <bit>

namespace muntin::cpu {
namespace {

/// `scale(i)` is that of element i.
template <class Scale>
void round_to_bytes(const RoundKernel::Stage& stage, std::span<const float> src,
                    std::uint8_t* __restrict dst, const Scale& scale) {
  // Adding this does the rounding, and leaves the integer in the low bits.
  constexpr float shift = 0x1.8p23F;
  const float min = shift + static_cast<float>(stage.min - stage.zero_point);
  const float max = shift + static_cast<float>(stage.max - stage.zero_point);
  const std::int32_t zero_point = stage.zero_point;
  for (Index i = 0; i < std::ssize(src); ++i) {
    const float rounded = std::min(std::max((src[i] * scale(i)) + shift, min), max);
    dst[i] = static_cast<std::uint8_t>(std::bit_cast<std::int32_t>(rounded) + zero_point);
  }
}

}  // namespace

RoundKernel::RoundKernel(Isa /*isa*/, Stage stage, Index run, const TensorInfo& src,
                         const TensorInfo& dst)
    : stage_(std::move(stage)), run_(stage_.scales.size() == 1 ? dst.elements() : run) {
  set_up({.name = "RoundKernel",
          .window = Window({dst.elements()}),
          .cycles = 0.5,
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void RoundKernel::execute(const TensorPack& tensors, const Window& window,
                          const ThreadInfo& /*info*/) const {
  const auto [start, end, step] = window[Window::X];
  const float* src = source(tensors);
  if (stage_.scales.empty()) {
    std::transform(src + start, src + end, destination<std::int32_t>(tensors) + start,
                   [](float sum) { return static_cast<std::int32_t>(sum); });
    return;
  }
  const Index channels = std::ssize(stage_.scales);
  const Index length = run_ == 1 ? channels : run_;
  for (Index first = start, count = 0; first < end; first += count) {
    count = std::min(length - (first % length), end - first);
    const float* scales = &stage_.scales[first / run_ % channels];
    const std::span part(src + first, count);
    std::uint8_t* dst = destination<std::uint8_t>(tensors) + first;
    if (run_ == 1) {
      round_to_bytes(stage_, part, dst, [=](Index i) { return scales[i]; });
    } else {
      round_to_bytes(stage_, part, dst, [scale = *scales](Index /*i*/) { return scale; });
    }
  }
}

}  // namespace muntin::cpu
