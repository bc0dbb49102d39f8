#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>

#include "muntin/cpu/selection.hpp"

/// @file
/// Micro-kernels are the innermost loops. They never allocate, throw, start threads, or touch a
/// byte outside their arguments. Each family has one table, best row first, from which kernels
/// select and over which the tests run.

/// For a row whose function exists on one architecture.
#if defined(__x86_64__)
#define MUNTIN_ON_X86(function) function
#define MUNTIN_ON_ARM(function) nullptr
#else
#define MUNTIN_ON_X86(function) nullptr
#define MUNTIN_ON_ARM(function) function
#endif

namespace muntin::micro {

template <class Function>
using Row = cpu::Microkernel<Function>;

template <class Function>
using Table = std::span<const Row<Function>>;

/// The first row for `type` that tier `isa` can run. Each of a table's types has a portable row.
template <class AnyRow>
const AnyRow& select(std::span<const AnyRow> table, Isa isa, DataType type = DataType::F32) {
  return *std::ranges::find_if(table, [&](const AnyRow& row) {
    return row.function != nullptr && row.type == type && includes(isa, row.isa);
  });
}

/// Keeps the compiler from computing a value long before its use, and then spilling it.
template <class T>
[[gnu::always_inline]] inline T just_in_time(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

struct Extent {
  Index rows = 0;
  Index columns = 0;
};

/// Contiguous rows that start `stride` elements apart. T is void where a table's row knows the
/// type.
template <class T>
struct Rows {
  T* operator[](Index row) const { return data + (row * stride); }

  /// The rows from this row and column on. Null stays null.
  Rows from(Index row, Index column,
            Index element_size = sizeof(std::conditional_t<std::is_void_v<T>, char, T>)) const {
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    if (data == nullptr) return *this;
    return {reinterpret_cast<T*>(reinterpret_cast<Byte*>(data) +
                                 (((row * stride) + column) * element_size)),
            stride};
  }

  template <class U>
  Rows<U> as() const {
    return {static_cast<U*>(data), stride};
  }
  /// To const, or to void.
  template <class U>
    requires std::is_convertible_v<T*, U*>
  operator Rows<U>() const {
    return as<U>();
  }

  T* data = nullptr;
  Index stride = 0;
};

}  // namespace muntin::micro
