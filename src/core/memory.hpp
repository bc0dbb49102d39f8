#pragma once

#include <memory>

#include "muntin/shape.hpp"

namespace muntin {

/// A cache line, and the widest vector.
inline constexpr Index memory_alignment = 64;

/// Unset memory, aligned to `memory_alignment`. It counts against the current `MemoryBudget`
/// until it is freed. Throws OutOfMemory.
std::shared_ptr<void> allocate(Index bytes);

/// The same, straight from the system, which gives a page only once it is written and takes all
/// back when it is freed.
std::shared_ptr<void> allocate_pages(Index bytes);

}  // namespace muntin
