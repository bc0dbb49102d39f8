#include "support/expect.hpp"

#include <cmath>
#include <cstring>

#include "core/error.hpp"
#include "core/tensor_views.hpp"

namespace muntin::test {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

AssertionResult says(const Status& status, std::string_view words) {
  if (status.ok()) return AssertionFailure() << "there was no error";
  if (status.message().find(words) != std::string::npos) return AssertionSuccess();
  return AssertionFailure() << "the error says: " << status.message();
}

AssertionResult throws(const std::function<void()>& action, std::string_view words) {
  return says(status_of(action), words);
}

AssertionResult is_within(double bound, double actual, double expected) {
  const bool close = std::isfinite(expected) ? std::abs(actual - expected) <= bound
                     : std::isnan(expected)  ? std::isnan(actual)
                                             : actual == expected;
  if (close) return AssertionSuccess();
  return AssertionFailure() << text("{} is not within {} of {}", actual, bound, expected);
}

AssertionResult same_bits(const ConstTensorView& actual, const ConstTensorView& expected) {
  if (actual.shape() != expected.shape() || actual.type() != expected.type()) {
    return AssertionFailure() << text("{} is not {}", actual.info(), expected.info());
  }
  const Tensor a = Tensor::copy_of(actual);
  const Tensor b = Tensor::copy_of(expected);
  const Index size = element_size(a.type());
  for (Index i = 0; i < a.info().bytes(); i += size) {
    if (std::memcmp(data_of<std::byte>(a) + i, data_of<std::byte>(b) + i, size) != 0) {
      return AssertionFailure() << text("element {} of {} differs", i / size, a.info());
    }
  }
  return AssertionSuccess();
}

}  // namespace muntin::test
