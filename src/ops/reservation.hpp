#pragma once

#include <memory>

#include "core/memory_budget.hpp"

namespace muntin::ops {

/// Counts an operator's own tables against the memory limit, until its last copy is gone. Without
/// that, many nodes that share one large constant could hold any amount.
class Reservation {
 public:
  Reservation() = default;

  /// Throws OutOfMemory if so much is not left.
  explicit Reservation(Index bytes) {
    const std::shared_ptr budget = MemoryBudget::current();
    if (!budget) return;
    budget->take(bytes);
    claim_ = {nullptr, [budget, bytes](const void* /*nothing*/) { budget->give_back(bytes); }};
  }

 private:
  std::shared_ptr<const void> claim_;
};

}  // namespace muntin::ops
