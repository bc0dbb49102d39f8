#include "support/arithmetic.hpp"

#include <cmath>

#include "core/error.hpp"
#include "support/expect.hpp"
#include "support/operands.hpp"

namespace muntin::test {
namespace {

using enum ArithmeticOperation;

double real_result(ArithmeticOperation operation, double a, double b) {
  const bool has_nan = std::isnan(a) || std::isnan(b);
  switch (operation) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Min: return has_nan ? not_a_number : std::min(a, b);
    case Max: return has_nan ? not_a_number : std::max(a, b);
    case SquaredDiff: return (a - b) * (a - b);
    case Power: return std::pow(a, b);
    case Prelu: return a < 0 ? a * b : a;
  }
  return 0;
}

/// Exact in 64 bits, then wrapped.
double integer_result(ArithmeticOperation operation, Index a, Index b, DataType type) {
  const auto wrap = [&](Index value) -> Index {
    return type == DataType::S16 ? static_cast<std::int16_t>(value)
                                 : static_cast<std::int32_t>(value);
  };
  switch (operation) {
    case Mul: return wrap(a * b);
    case Div: return wrap(b == 0 ? 0 : a / b);
    case SquaredDiff: return wrap(wrap(a - b) * wrap(a - b));
    case Prelu: return wrap(a < 0 ? a * b : a);
    default: return wrap(static_cast<Index>(real_result(operation, a, b)));
  }
}

testing::AssertionResult is_right(ArithmeticOperation operation, double a, double b,
                                  const TensorInfo& dst, double stored) {
  const double exact = real_result(operation, a, b);
  // Half a code for the rounding, and a little for F32's errors on the way.
  if (is_quantized(dst.type())) return is_within(0.51, stored, ideal_value(exact, dst));
  if (!is_float(dst.type()))
    return is_within(0, stored, integer_result(operation, a, b, dst.type()));
  const auto single = static_cast<float>(exact);
  if (dst.type() == DataType::F32) {
    return is_within((4 * unit_roundoff * std::abs(exact)) + 0x1p-149, stored, single);
  }
  return is_within((0x1p-10 * std::abs(exact)) + 0x1p-24, stored, static_cast<float>(Half(single)));
}

}  // namespace

testing::AssertionResult is_result_of(const ConstTensorView& dst, ArithmeticOperation operation,
                                      const ConstTensorView& a, const ConstTensorView& b) {
  const std::vector<double> x = expanded(real_values(a), a.shape(), dst.shape());
  const std::vector<double> y = expanded(real_values(b), b.shape(), dst.shape());
  const std::vector<double> stored = stored_values(dst);
  for (std::size_t i = 0; i < stored.size(); ++i) {
    auto verdict = is_right(operation, x[i], y[i], dst.info(), stored[i]);
    if (!verdict) {
      return verdict << text(" for {}({}, {}), at element {} of {}", operation, x[i], y[i], i,
                             dst.info());
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace muntin::test
