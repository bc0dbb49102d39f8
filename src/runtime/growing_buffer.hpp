#pragma once

#include <algorithm>
#include <cstring>

#include "core/memory.hpp"
#include "muntin/tensor.hpp"

namespace muntin::runtime {

/// Memory that only grows.
struct GrowingBuffer {
  /// What it held is lost.
  void* at_least(Index wanted) {
    if (!memory || bytes < wanted) {
      *this = {};  // First, so that the old and the new never add up.
      *this = {allocate(wanted), wanted};
    }
    return memory.get();
  }

  /// Keeps the first `kept` bytes, and returns room for `more` behind them.
  void* extended(Index kept, Index more) {
    if (!memory || bytes < kept + more) {
      GrowingBuffer larger;
      larger.at_least(std::max(kept + more, bytes + (bytes / 2)));
      if (kept > 0) std::memcpy(larger.memory.get(), memory.get(), kept);
      *this = larger;
    }
    return static_cast<std::byte*>(memory.get()) + kept;
  }

  std::shared_ptr<void> memory;
  Index bytes = 0;
};

/// A tensor that each run reads while it writes the next. A run that fails leaves it as it was.
class DoubleBuffer {
 public:
  const ConstTensorView& current() const { return current_; }
  /// The caller keeps it alive.
  void start_from(const ConstTensorView& initial) { current_ = initial; }

  void* memory_for_next(const TensorInfo& info) {
    next_ = {spare_.at_least(info.bytes()), info};
    return spare_.memory.get();
  }
  void advance() {
    current_ = next_;
    std::swap(held_, spare_);
  }

 private:
  ConstTensorView current_;
  ConstTensorView next_;
  GrowingBuffer held_;
  GrowingBuffer spare_;
};

}  // namespace muntin::runtime
