#include "support/softmax.hpp"

#include <cmath>

#include "support/expect.hpp"
#include "support/typed.hpp"

namespace muntin::test {

Quantization softmax_quantization(DataType type, bool is_log) {
  if (type == DataType::QASYMM8)
    return is_log ? Quantization(16.0F / 256, 255) : Quantization(1.0F / 256, 0);
  if (!is_quantized(type)) return {};
  return is_log ? Quantization(16.0F / 256, 127) : Quantization(1.0F / 256, -128);
}

testing::AssertionResult is_softmax_of(const ConstTensorView& dst, const ConstTensorView& src,
                                       double beta, bool is_log) {
  const std::vector<double> x = real_values(src);
  const std::vector<double> stored = stored_values(dst);
  const Index columns = src.shape()[-1];
  const double storage_error = dst.type() == DataType::F16 ? 0x1p-11 : 0;
  for (Index first = 0; first < std::ssize(x); first += columns) {
    const std::span row(&x[first], columns);
    const double max = std::ranges::max(row);
    double sum = 0;
    for (const double value : row) sum += std::exp(beta * (value - max));
    for (Index i = first; i < first + columns; ++i) {
      const double t = beta * (x[i] - max);
      const double exact = is_log ? t - std::log(sum) : std::exp(t) / sum;
      const double bound =
          (1e-6 * std::max(std::abs(exact), 1.0)) + (storage_error * std::abs(exact));
      auto verdict = is_quantized(dst.type())
                         ? is_within(0.51, stored[i], ideal_value(exact, dst.info()))
                         : is_within(bound, stored[i], exact);
      if (!verdict) return verdict << " at element " << i;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace muntin::test
