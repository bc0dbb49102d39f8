#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "muntin/tensor.hpp"

namespace muntin::test {

/// Memory between two pages that fault when touched. Half of all calls put it against
/// the one after, and half against the one before. Every byte starts as 0xff, which as a float is a
/// NaN.
std::shared_ptr<void> guarded_memory(std::size_t bytes);

/// A tensor, with the info's strides, in guarded memory that ends with its last element.
Tensor guarded_tensor(const TensorInfo& info);

/// An array in guarded memory.
template <class T>
class Guarded : public std::span<T> {
 public:
  explicit Guarded(Index count) : Guarded(guarded_memory(count * sizeof(T)), count) {}
  Guarded(const std::vector<T>& values) : Guarded(std::ssize(values)) {
    std::ranges::copy(values, this->begin());
  }

 private:
  Guarded(std::shared_ptr<void> memory, Index count)
      : std::span<T>(static_cast<T*>(memory.get()), count), memory_(std::move(memory)) {}

  std::shared_ptr<void> memory_;
};

}  // namespace muntin::test
