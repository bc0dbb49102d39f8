#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <limits>
#include <ostream>
#include <span>
#include <string_view>

#include "muntin/status.hpp"
#include "muntin/tensor.hpp"
#include "platform/isa.hpp"

namespace muntin {

inline void PrintTo(const Shape& shape, std::ostream* out) { *out << to_string(shape); }
inline void PrintTo(const TensorInfo& info, std::ostream* out) { *out << to_string(info); }
inline void PrintTo(const Status& status, std::ostream* out) { *out << status.message(); }

namespace test {

inline constexpr float infinity = std::numeric_limits<float>::infinity();
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
/// The relative error of one rounding to F32.
inline constexpr double unit_roundoff = 0x1p-24;

/// Whether the status is an error whose message contains `words`.
testing::AssertionResult says(const Status& status, std::string_view words);
/// The same for the `Error` that `action` throws.
testing::AssertionResult throws(const std::function<void()>& action, std::string_view words);

/// A NaN matches only a NaN, and an infinity only itself.
testing::AssertionResult is_within(double bound, double actual, double expected);

/// Whether two tensors have the same shape and type, and the same bytes in every element.
testing::AssertionResult same_bits(const ConstTensorView& actual, const ConstTensorView& expected);

/// Calls `check(row)` for every row of a micro-kernel table that this machine can run.
template <class Row, class Check>
void for_each_usable(std::span<const Row> table, const Check& check) {
  int checked = 0;
  for (const Row& row : table) {
    if (row.function == nullptr || !can_run(row.isa)) continue;
    SCOPED_TRACE(row.name);
    check(row);
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

}  // namespace test
}  // namespace muntin
