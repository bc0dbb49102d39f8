#pragma once

#include <span>

#include "cpu/kernels/engine_kernel.hpp"
#include "microkernels/elementwise/map.hpp"
#include "microkernels/transpose/copy.hpp"

namespace muntin::cpu {

/// Any function of up to three tensors, element by element. They have any strides and broadcast to
/// dst, whose rows are contiguous. The function takes plain lists, so a block of a source that is
/// no such list is first spread out in scratch. That keeps its vectors full, however short the
/// rows.
class MapKernel final : public EngineKernel {
 public:
  struct Function {
    std::string_view name;
    /// Null if there is none for the case.
    micro::Map map = nullptr;
    /// For each element, beyond moving it.
    double cycles = 0;
  };

  MapKernel(Isa isa, const Function& function, std::span<const TensorInfo> sources,
            const TensorInfo& dst);

 private:
  static constexpr std::size_t most_sources = std::tuple_size_v<micro::MapSources>;

  class Source;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  micro::Map map_;
  /// For each source, and null beyond the last.
  std::array<micro::Copy, most_sources> copies_{};
  /// Those of the sources, and then of dst.
  std::array<Strides, most_sources + 1> strides_;
};

}  // namespace muntin::cpu
