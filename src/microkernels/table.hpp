#pragma once

#include <algorithm>
#include <span>

#include "muntin/cpu_info.hpp"

/// @file
/// Micro-kernels are the innermost loops. They never allocate, throw, start threads, or touch a
/// byte outside their arguments. Each family has one table, best row first, from which kernels
/// select and over which the tests run.

namespace muntin::micro {

template <class Function>
struct Row {
  const char* name;
  Isa isa;
  /// Null if this build has no code for the tier.
  Function function;
};

template <class Function>
using Table = std::span<const Row<Function>>;

/// The first row that tier `isa` can run. Every table ends in a portable row.
template <class AnyRow>
const AnyRow& select(std::span<const AnyRow> table, Isa isa) {
  return *std::ranges::find_if(
      table, [&](const AnyRow& row) { return row.function != nullptr && includes(isa, row.isa); });
}

struct Extent {
  Index rows = 0;
  Index columns = 0;
};

/// Contiguous rows that start `stride` elements apart.
template <class T>
struct Rows {
  T* operator[](Index row) const { return data + (row * stride); }

  T* data = nullptr;
  Index stride = 0;
};

}  // namespace muntin::micro
