#pragma once

#include "runtime/executable.hpp"

namespace muntin::runtime {

/// Supplies the memory for a graph's outputs, once their shapes are known.
class OutputSource {
 public:
  virtual ~OutputSource() = default;
  /// Dense memory for `info`, on the device of the inputs.
  virtual Memory memory_for(int output, const TensorInfo& info) = 0;
};

}  // namespace muntin::runtime
