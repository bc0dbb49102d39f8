#pragma once

#include "core/error.hpp"
#include "core/float16.hpp"
#include "ops/cast.hpp"

namespace muntin::ops {

/// F16 and BF16 as F32, and integers as F64: for a computation whose steps may leave their range.
inline Value in_wide_range(Value x) {
  require(x.type() != DataType::Bool, "it takes numbers, not Bool");
  const bool fits_f32 = is_16_bit_float(x.type()) || x.type() == DataType::F32;
  return cast(x, fits_f32 ? DataType::F32 : DataType::F64);
}

/// The same for a value that must be a float. In F16, squares overflow from 256 on.
inline Value widened(Value x) {
  require_float(x.type());
  return in_wide_range(x);
}

/// Calls `visitor.operator()<T>()` with the element type of such a value.
template <class Visitor>
void visit_wide_range(DataType type, const Visitor& visitor) {
  if (type == DataType::F32) return visitor.template operator()<float>();
  visitor.template operator()<double>();
}

}  // namespace muntin::ops
