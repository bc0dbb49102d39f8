#pragma once

#include <span>
#include <vector>

#include "program/program.hpp"

namespace muntin::runtime {

/// Memory that is in use from step `first` to step `last`, both included.
struct Lifetime {
  Index bytes = 0;
  int first = 0;
  int last = -1;
};

struct MemoryPlan {
  /// Multiples of `memory_alignment`.
  std::vector<Index> offsets;
  Index bytes = 0;
};

/// Places blocks largest first, each in the smallest gap that its lifetime allows. Where so many
/// are alive together that the search would take quadratic time, the rest go above those placed.
MemoryPlan place_blocks(std::span<const Lifetime> blocks);

/// An offset for each of a program's arena buffers on a device. A step that may overwrite a source
/// which is not needed afterwards gets the same memory for its result.
MemoryPlan plan_memory(const program::Program& program, Device device);

}  // namespace muntin::runtime
