#include "cpu/kernels/checks.hpp"

#include <algorithm>
#include <cmath>

#include "core/shapes.hpp"

namespace muntin::cpu {
namespace {

void check_quantization(std::string_view role, const TensorInfo& info) {
  const DataType type = info.type();
  const Quantization& quantization = info.quantization();
  if (!is_quantized(type)) return;
  require(!quantization.empty(), "{} is {}, but has no quantization", role, type);
  require(quantization.is_per_channel() == (type == DataType::QSYMM8_PER_CHANNEL),
          "{} is {}, but has {}", role, type, quantization);
  for (const float scale : quantization.scales()) {
    require(std::isnormal(scale) && scale > 0,
            "{} has the scale {}, which is not finite and positive", role, scale);
  }
  const int least = type == DataType::QASYMM8_SIGNED ? -128 : 0;
  const int most = type == DataType::QASYMM8 ? 255 : type == DataType::QASYMM8_SIGNED ? 127 : 0;
  require(quantization.zero_point() >= least && quantization.zero_point() <= most,
          "{} has the zero point {}, but that of {} is from {} to {}", role,
          quantization.zero_point(), type, least, most);
  if (!quantization.is_per_channel()) return;
  const int axis = quantization.axis();
  require(axis >= -info.rank() && axis < info.rank() &&
              info.shape()[axis] == std::ssize(quantization.scales()),
          "{} has {}, which does not fit its shape {}", role, quantization, info.shape());
}

/// Sufficient, and true of every layout that slicing and transposing a dense tensor gives.
bool elements_are_distinct(const TensorInfo& info) {
  Dims axes = identity_order(info.rank());
  std::ranges::sort(axes, {}, [&](Index axis) { return std::abs(info.strides()[axis]); });
  Index reach = 0;
  for (const Index axis : axes) {
    const Index stride = std::abs(info.strides()[axis]);
    if (info.shape()[axis] > 1 && stride <= reach) return false;
    reach += stride * (info.shape()[axis] - 1);
  }
  return true;
}

}  // namespace

void check_tensor(std::string_view role, const TensorInfo& info,
                  std::initializer_list<DataType> types) {
  require(!info.empty(), "{} is not set", role);
  if (std::ranges::count(types, info.type()) == 0) {
    fail(ErrorCode::Unsupported, "{} is {}, but must be one of: {}", role, info.type(),
         join(types));
  }
  check_quantization(role, info);
  if (info.rank() > 0) {
    require(info.strides()[-1] == 1,
            "the rows of {} must be contiguous, but its stride along X is {}", role,
            info.strides()[-1]);
  }
}

TensorInfo settle_output(std::string_view role, const TensorInfo& given,
                         const TensorInfo& expected) {
  if (given.empty()) return expected;
  require(given.shape() == expected.shape(), "{} has the shape {}, but must have {}", role,
          given.shape(), expected.shape());
  require(given.type() == expected.type(), "{} is {}, but must be {}", role, given.type(),
          expected.type());
  check_tensor(role, given, {expected.type()});
  if (given.elements() > 0 && !elements_are_distinct(given)) {
    fail(ErrorCode::InvalidArgument, "the strides {} make elements of {} overlap",
         list(given.strides()), role);
  }
  return given;
}

}  // namespace muntin::cpu
