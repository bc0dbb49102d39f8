#pragma once

#include "ops/cast.hpp"

namespace muntin::ops {

/// A float value in at least F32. In F16, squares overflow from 256 on.
inline Value widened(Value x) {
  require_float(x.type());
  return x.type() == DataType::F16 ? cast(x, DataType::F32) : x;
}

}  // namespace muntin::ops
