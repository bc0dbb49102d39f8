#include "problems.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

namespace muntin::bench {
namespace {

/// Floats are uniform within ±`limit`; integers and quantized values take any value.
Tensor random_tensor(const TensorInfo& info, unsigned seed, float limit = 1) {
  std::mt19937_64 engine(seed);
  const auto draw = [&] { return limit * 0x1p-31F * static_cast<std::int32_t>(engine()); };
  Tensor tensor(info);
  if (info.type() == DataType::F32) {
    std::ranges::generate(tensor.values<float>(), draw);
  } else if (info.type() == DataType::F16) {
    std::ranges::generate(tensor.values<Half>(), [&] { return Half(draw()); });
  } else {
    auto* bytes = static_cast<std::byte*>(tensor.data());
    for (Index done = 0; done < info.bytes(); done += 8) {
      const std::uint64_t word = engine();
      std::memcpy(bytes + done, &word, std::min<Index>(8, info.bytes() - done));
    }
  }
  return tensor;
}

/// All bits are set, which makes a float NaN.
Tensor poisoned_tensor(const TensorInfo& info) {
  Tensor tensor(info);
  std::memset(tensor.data(), 0xFF, info.bytes());
  return tensor;
}

class WorstError {
 public:
  void compare(double actual, double expected) {
    const double error = std::abs(actual - expected);
    if (error <= worst_) return;
    worst_ = std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
  }
  double value() const { return worst_; }

 private:
  double worst_ = 0;
};

template <class T>
std::span<const T> row_of(const ConstTensorView& matrix, Index row) {
  const Index columns = matrix.shape()[1];
  return matrix.values<T>().subspan(row * columns, columns);
}

double softmax_error(const Problem& problem) {
  WorstError worst;
  for (Index row = 0; row < problem.a.shape()[0]; ++row) {
    const auto logits = row_of<float>(problem.a, row);
    const auto result = row_of<float>(problem.result, row);
    double sum = 0;
    for (const double logit : logits) sum += std::exp(logit);
    for (std::size_t i = 0; i < logits.size(); ++i) {
      worst.compare(result[i], std::exp(double{logits[i]}) / sum);
    }
  }
  return worst.value();
}

template <class T>
double number(T value) {
  return value;
}
double number(Half value) { return static_cast<float>(value); }

template <class T, class Add>
double broadcast_error(const Problem& problem, Add add) {
  WorstError worst;
  for (Index row = 0; row < problem.a.shape()[0]; ++row) {
    const auto a = row_of<T>(problem.a, row);
    const auto b = row_of<T>(problem.b, row % problem.b.shape()[0]);
    const auto result = row_of<T>(problem.result, row);
    for (std::size_t i = 0; i < a.size(); ++i) {
      worst.compare(number(result[i]), number(add(a[i], b[b.size() == 1 ? 0 : i])));
    }
  }
  return worst.value();
}

template <class T>
double wrapping_add_error(const Problem& problem) {
  return broadcast_error<T>(problem, [](Index a, Index b) { return static_cast<T>(a + b); });
}

double quantized_add_error(const Problem& problem) {
  const auto real = [](const Tensor& tensor, int quantized_value) {
    const Quantization& quantization = tensor.info().quantization();
    return double{quantization.scale()} * (quantized_value - quantization.zero_point());
  };
  const Quantization& output = problem.result.info().quantization();
  return broadcast_error<std::uint8_t>(problem, [&](int a, int b) {
    const double sum = real(problem.a, a) + real(problem.b, b);
    return std::clamp((sum / output.scale()) + output.zero_point(), 0.0, 255.0);
  });
}

double add_error(const Problem& problem) {
  switch (problem.a.type()) {
    case DataType::F32: return broadcast_error<float>(problem, std::plus{});
    case DataType::F16:
      return broadcast_error<Half>(
          problem, [](Half a, Half b) { return Half(static_cast<float>(number(a) + number(b))); });
    case DataType::S32: return wrapping_add_error<std::int32_t>(problem);
    case DataType::S16: return wrapping_add_error<std::int16_t>(problem);
    case DataType::U8: return wrapping_add_error<std::uint8_t>(problem);
    default: return quantized_add_error(problem);
  }
}

double row_sums_error(const Problem& problem) {
  WorstError worst;
  const auto sums = problem.result.values<std::int32_t>();
  for (Index row = 0; row < std::ssize(sums); ++row) {
    Index sum = 0;
    for (const std::uint8_t quantized_value : row_of<std::uint8_t>(problem.a, row))
      sum += quantized_value;
    worst.compare(sums[row], sum);
  }
  return worst.value();
}

/// Against float64, in which the integer product is exact.
template <class Operand, class Result>
double product_error(const Problem& problem) {
  const double a_zero = problem.a.info().quantization().zero_point();
  const double b_zero = problem.b.info().quantization().zero_point();
  WorstError worst;
  for (Index m = 0; m < problem.a.shape()[0]; ++m) {
    const auto a = row_of<Operand>(problem.a, m);
    const auto result = row_of<Result>(problem.result, m);
    std::vector<double> sums(result.size());
    for (Index k = 0; k < std::ssize(a); ++k) {
      const auto b = row_of<Operand>(problem.b, k);
      const double factor = a[k] - a_zero;
      for (std::size_t n = 0; n < b.size(); ++n) sums[n] += factor * (b[n] - b_zero);
    }
    for (std::size_t n = 0; n < sums.size(); ++n) worst.compare(result[n], sums[n]);
  }
  return worst.value();
}

}  // namespace

Problem softmax_problem(Index rows, Index columns) {
  const TensorInfo info({rows, columns}, DataType::F32);
  return {.a = random_tensor(info, 1, 10),
          .result = poisoned_tensor(info),
          .work = 2 * info.bytes(),
          .error = softmax_error,
          .tolerance = 1e-6};
}

Problem add_problem(DataType type, const Shape& a, const Shape& b) {
  const auto info = [&](const Shape& shape, const Quantization& quantization) {
    return TensorInfo(shape, type, is_quantized(type) ? quantization : Quantization());
  };
  return {.a = random_tensor(info(a, {0.02F, 120}), 1),
          .b = random_tensor(info(b, {0.03F, 131}), 2),
          .result = poisoned_tensor(info(a, {0.047F, 125})),
          .work = ((2 * a.elements()) + b.elements()) * element_size(type),
          .error = add_error,
          // Half a step for the rounding, and a little for F32's own.
          .tolerance = is_quantized(type) ? 0.501 : 0};
}

Problem row_sums_problem(Index rows, Index columns) {
  return {.a = random_tensor({{rows, columns}, DataType::QASYMM8, {0.02F, 120}}, 1),
          .result = poisoned_tensor({{rows}, DataType::S32}),
          .work = rows * (columns + 4),
          .error = row_sums_error};
}

Problem gemm_problem(const GemmCase& product) {
  const auto [m, n, k] = product;
  return {.a = random_tensor({{m, k}, DataType::F32}, 1),
          .b = random_tensor({{k, n}, DataType::F32}, 2),
          .result = poisoned_tensor({{m, n}, DataType::F32}),
          .work = 2 * m * n * k,
          .error = product_error<float, float>,
          // K roundings, of partial sums that wander no further than √K.
          .tolerance = 0x1p-24 * k * std::sqrt(k)};
}

Problem lowp_problem(const GemmCase& product) {
  const auto [m, n, k] = product;
  return {.a = random_tensor({{m, k}, DataType::QASYMM8, {0.02F, 120}}, 1),
          .b = random_tensor({{k, n}, DataType::QASYMM8, {0.03F, 131}}, 2),
          .result = poisoned_tensor({{m, n}, DataType::S32}),
          .work = 2 * m * n * k,
          .error = product_error<std::uint8_t, std::int32_t>};
}

}  // namespace muntin::bench
