#include "microkernels/elementwise/arithmetic.hpp"

#include <cmath>

#include "core/shapes.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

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
  if (is_quantized(dst.type())) return is_within(0.51, stored, ideal_code(exact, dst));
  if (!is_float(dst.type()))
    return is_within(0, stored, integer_result(operation, a, b, dst.type()));
  const auto single = static_cast<float>(exact);
  if (dst.type() == DataType::F32) {
    return is_within((4 * unit_roundoff * std::abs(exact)) + 0x1p-149, stored, single);
  }
  return is_within((0x1p-10 * std::abs(exact)) + 0x1p-24, stored, static_cast<float>(Half(single)));
}

/// A source with one column is broadcast.
void check(const cpu::ElementwiseKernel& kernel, const Tensor& a, const Tensor& b,
           const TensorInfo& result) {
  const auto describe = [&](const Tensor& tensor) {
    const TensorInfo& info = tensor.info();
    return cpu::ElementwiseBlock::Source{tensor.data(), info.strides()[0], info.shape()[1] == 1,
                                         info.quantization().scale(),
                                         info.quantization().zero_point()};
  };
  const Tensor dst = guarded_tensor(result);
  const auto [data, stride, is_broadcast, scale, zero_point] = describe(dst);
  kernel.function({describe(a),
                   describe(b),
                   {dst.data(), stride, scale, zero_point},
                   result.shape()[0],
                   result.shape()[1]});

  const auto expanded = [&](const Tensor& tensor) {
    const TensorInfo info = with_shape(tensor.info(), result.shape());
    return real_values(
        {tensor.data(), info.with_strides(broadcast_strides(tensor.info(), result.shape()))});
  };
  const std::vector<double> x = expanded(a);
  const std::vector<double> y = expanded(b);
  const std::vector<double> stored = stored_values(dst);
  for (std::size_t i = 0; i < stored.size(); ++i) {
    ASSERT_TRUE(is_right(kernel.operation, x[i], y[i], result, stored[i])) << x[i] << ", " << y[i];
  }
}

TEST(ArithmeticMicrokernels, MatchFloat64AtEveryTailAndBroadcast) {
  Random random;
  for_each_usable(micro::arithmetic_table(), [&](const cpu::ElementwiseKernel& kernel) {
    const auto info = [&](Index columns) {
      return with_random_gaps({{2, columns}, kernel.type, random_quantization(kernel.type, random)},
                              random);
    };
    for (Index columns = 1; columns <= 70; ++columns) {
      const Tensor a = random_tensor(info(random.among({columns, columns, Index{1}})), random);
      const Tensor b = random_tensor(info(random.among({columns, columns, Index{1}})), random);
      check(kernel, a, b, info(columns));
    }
  });
}

TEST(ArithmeticMicrokernels, TreatSpecialFloatsAsCDoes) {
  const std::vector<double> specials{0,       -0.0,     1,         -1,           2,   -2,
                                     0.5,     -0.5,     3,         -3,           300, 60000,
                                     0x1p-20, infinity, -infinity, not_a_number, 7};
  std::vector<double> a;
  std::vector<double> b;
  for (const double x : specials) {
    a.insert(a.end(), specials.size(), x);
    b.insert(b.end(), specials.begin(), specials.end());
  }
  for_each_usable(micro::arithmetic_table(), [&](const cpu::ElementwiseKernel& kernel) {
    if (!is_float(kernel.type)) return;
    const TensorInfo info({1, std::ssize(a)}, kernel.type);
    check(kernel, tensor_of(info, a), tensor_of(info, b), info);
  });
}

}  // namespace
}  // namespace muntin::test
