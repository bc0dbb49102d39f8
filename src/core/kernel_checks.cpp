#include "core/kernel_checks.hpp"

#include <algorithm>
#include <cmath>

#include "core/math.hpp"
#include "core/shape_math.hpp"

namespace muntin {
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
  const bool is_symmetric = type == DataType::QSYMM8 || type == DataType::QSYMM8_PER_CHANNEL;
  const auto [least, most] = is_symmetric ? std::pair(0, 0) : quantized_range(type);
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

void check_output(std::string_view role, const TensorInfo& given, const TensorInfo& expected) {
  check_matches(role, given, expected);
  if (given.elements() > 0 && !elements_are_distinct(given)) {
    fail(ErrorCode::InvalidArgument, "the strides {} make elements of {} overlap",
         list(given.strides()), role);
  }
}

}  // namespace

std::pair<std::int32_t, std::int32_t> quantized_range(DataType type) {
  return type == DataType::QASYMM8 ? std::pair(0, 255) : std::pair(-128, 127);
}

void check_layout(std::string_view role, const TensorInfo& info,
                  std::initializer_list<DataType> types) {
  require(!info.empty(), "{} is not set", role);
  if (std::ranges::count(types, info.type()) == 0) {
    fail(ErrorCode::Unsupported, "{} is {}, but must be one of: {}", role, info.type(),
         join(types));
  }
  if (info.rank() > 0) {
    require(info.strides()[-1] == 1,
            "the rows of {} must be contiguous, but its stride along X is {}", role,
            info.strides()[-1]);
  }
}

void check_tensor(std::string_view role, const TensorInfo& info,
                  std::initializer_list<DataType> types) {
  check_layout(role, info, types);
  check_quantization(role, info);
}

void check_same_type(std::string_view role, const TensorInfo& info, std::string_view other_role,
                     const TensorInfo& other) {
  require(info.empty() || info.type() == other.type(), "{} is {}, but {} is {}", other_role,
          other.type(), role, info.type());
  check_tensor(role, info, {other.type()});
}

void check_matrices(std::string_view role, const TensorInfo& info) {
  require(info.rank() >= 2, "{} must have at least 2 axes, but has the shape {}", role,
          info.shape());
}

TensorInfo as_matrices(std::string_view role, const TensorInfo& info, bool is_transposed) {
  check_matrices(role, info);
  return is_transposed ? matrix_transposed(info) : info;
}

Shape checked_gemm_shape(const TensorInfo& a, const TensorInfo& b) {
  require(a.shape()[-1] == b.shape()[-2], "K is {} in a, but {} in b", a.shape()[-1],
          b.shape()[-2]);
  const Shape batch =
      broadcast(subshape(a.shape(), 0, a.rank() - 2), subshape(b.shape(), 0, b.rank() - 2));
  return concatenated(batch, {a.shape()[-2], b.shape()[-1]});
}

TensorInfo panels_of(const TensorInfo& src, int axis, Index lines) {
  Shape shape = src.shape();
  shape[-1] = checked_product(lines, src.shape()[axis == -2 ? -1 : -2]);
  shape[-2] = ceil_div(src.shape()[axis], lines);
  return with_shape(src, shape);
}

void check_matches(std::string_view role, const TensorInfo& given, const TensorInfo& expected) {
  require(given.shape() == expected.shape(), "{} has the shape {}, but must have {}", role,
          given.shape(), expected.shape());
  require(given.type() == expected.type(), "{} is {}, but must be {}", role, given.type(),
          expected.type());
  check_layout(role, given, {expected.type()});
}

void check_quantization_is(std::string_view role, const TensorInfo& given,
                           const Quantization& expected) {
  require(!is_quantized(given.type()) || given.quantization() == expected,
          "{} has {}, but must have {}", role, given.quantization(), expected);
}

TensorInfo settle_output(std::string_view role, const TensorInfo& given,
                         const TensorInfo& expected) {
  if (given.empty()) return expected;
  check_output(role, given, expected);
  check_quantization(role, given);
  return given;
}

TensorInfo settle_exact_output(std::string_view role, const TensorInfo& given,
                               const TensorInfo& expected) {
  if (given.empty()) return expected;
  check_output(role, given, expected);
  check_quantization_is(role, given, expected.quantization());
  return given;
}

}  // namespace muntin
