#include "elements.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "errors.hpp"

namespace muntin::cli {
namespace {

/// Calls `action` with a value of the C++ type that stores elements of `type`.
template <class Action>
void visit_type(DataType type, const Action& action) {
  switch (storage_type(type)) {
    case DataType::F16: return action(Half{});
    case DataType::BF16: return action(BFloat16{});
    case DataType::F32: return action(float{});
    case DataType::F64: return action(double{});
    case DataType::S8: return action(std::int8_t{});
    case DataType::S16: return action(std::int16_t{});
    case DataType::S32: return action(std::int32_t{});
    case DataType::S64: return action(std::int64_t{});
    case DataType::U8: return action(std::uint8_t{});
    case DataType::U16: return action(std::uint16_t{});
    case DataType::U32: return action(std::uint32_t{});
    case DataType::U64: return action(std::uint64_t{});
    case DataType::Bool: return action(bool{});
    default: fail("the command cannot handle {} tensors", to_string(type));
  }
}

template <class T>
double widen(T value) {
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(value);
  } else {
    return static_cast<double>(value);
  }
}

template <class T>
T narrow(double value) {
  return static_cast<T>(std::is_integral_v<T> ? std::nearbyint(value) : value);
}

}  // namespace

std::vector<double> to_doubles(const ConstTensorView& tensor) {
  std::vector<double> values(tensor.info().elements());
  visit_type(tensor.type(), [&]<class T>(T) {
    std::ranges::transform(tensor.values<T>(), values.begin(), widen<T>);
  });
  return values;
}

Tensor from_doubles(const TensorInfo& info, std::span<const double> values) {
  Tensor tensor(info);
  visit_type(info.type(), [&]<class T>(T) {
    std::ranges::transform(values, tensor.values<T>().begin(), narrow<T>);
  });
  return tensor;
}

void quantize(std::span<double> values, const TensorInfo& info) {
  if (!is_quantized(info.type())) return;
  const Quantization& quantization = info.quantization();
  const double least = info.type() == DataType::QASYMM8 ? 0 : -128;
  for (double& value : values) {
    const double quantized =
        std::nearbyint(value / quantization.scale()) + quantization.zero_point();
    value = std::fmin(std::fmax(quantized, least), least + 255);
  }
}

void dequantize(std::span<double> values, const TensorInfo& info) {
  if (!is_quantized(info.type())) return;
  for (double& value : values) {
    value = (value - info.quantization().zero_point()) * info.quantization().scale();
  }
}

double relative_error(const ConstTensorView& actual, const ConstTensorView& expected) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (actual.shape() != expected.shape()) return infinity;
  std::vector found = to_doubles(actual);
  std::vector wanted = to_doubles(expected);
  dequantize(found, actual.info());
  dequantize(wanted, expected.info());
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (std::isfinite(found[i]) && std::isfinite(wanted[i])) {
      difference += std::pow(found[i] - wanted[i], 2);
      norm += std::pow(wanted[i], 2);
    } else if (found[i] != wanted[i] && !(std::isnan(found[i]) && std::isnan(wanted[i]))) {
      return infinity;
    }
  }
  if (difference == 0) return 0;
  return std::sqrt(difference / std::max(norm, 1e-6 * static_cast<double>(wanted.size())));
}

Statistics statistics_of(std::span<const double> values) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  constexpr std::size_t shown = 8;
  const std::span first = values.first(std::min(shown, values.size()));
  Statistics statistics{.min = none, .max = none, .first = {first.begin(), first.end()}};
  double sum = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) {
      ++statistics.not_finite;
      continue;
    }
    statistics.min = std::fmin(statistics.min, value);
    statistics.max = std::fmax(statistics.max, value);
    sum += value;
  }
  const Index finite = std::ssize(values) - statistics.not_finite;
  statistics.mean = finite > 0 ? sum / static_cast<double>(finite) : none;
  return statistics;
}

}  // namespace muntin::cli
