#pragma once

#include <cstdint>

#include "muntin/arithmetic_operation.hpp"
#include "muntin/cpu_info.hpp"
#include "muntin/data_type.hpp"

namespace muntin::cpu {

/// The arguments of an `ElementwiseFunction`: `rows` by `columns` elements of one type.
struct ElementwiseBlock {
  /// Strides count elements.
  struct Source {
    const void* data = nullptr;
    Index row_stride = 0;
    /// Whether the first element of each row stands for all of it.
    bool is_broadcast = false;
    float scale = 1;
    std::int32_t zero_point = 0;
  };

  /// It may be the very memory of a source that is not broadcast.
  struct Destination {
    void* data = nullptr;
    Index row_stride = 0;
    float scale = 1;
    std::int32_t zero_point = 0;
  };

  Source src0;
  Source src1;
  Destination dst;
  Index rows = 1;
  Index columns = 0;
  /// A hint that the whole result is too large for the caches, and may be written past them.
  bool streams = false;
};

/// dst[m][n] = operation(src0[m][n], src1[m][n]).
using ElementwiseFunction = void (*)(const ElementwiseBlock& block);

/// What an `ElementwiseKernel` is chosen by.
struct ElementwiseSelector {
  DataType type = DataType::Unknown;
  Isa isa = Isa::Portable;
  ArithmeticOperation operation = ArithmeticOperation::Add;
};

/// A row of `ArithmeticKernel`'s table.
struct ElementwiseKernel {
  /// Whether the row serves this type and operation on a CPU of this tier.
  bool is_selected(const ElementwiseSelector& selector) const {
    return selector.type == type && selector.operation == operation && includes(selector.isa, isa);
  }

  const char* name = nullptr;
  Isa isa = Isa::Portable;
  /// Null if this build has no code for the tier.
  ElementwiseFunction function = nullptr;
  DataType type = DataType::Unknown;
  ArithmeticOperation operation = ArithmeticOperation::Add;
};

}  // namespace muntin::cpu
