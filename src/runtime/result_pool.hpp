#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "muntin/tensor.hpp"

namespace muntin::runtime {

/// Memory for one output's results. The system gives large blocks fresh pages, each at the cost of
/// a fault, so those that the caller has freed are used again.
class ResultPool {
 public:
  /// Only one thread at a time may call this, but any may free the result.
  Tensor take(const TensorInfo& info);

 private:
  struct Block {
    std::shared_ptr<void> memory;
    Index bytes = 0;
    std::atomic<bool> is_taken = false;
  };

  std::shared_ptr<Block> free_block(Index bytes);

  /// Latest first. A loop holds on to its last result until it has the next, so it needs two.
  std::array<std::shared_ptr<Block>, 2> blocks_;
};

}  // namespace muntin::runtime
