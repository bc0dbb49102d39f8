#include "microkernels/softmax/softmax.hpp"

#include <cmath>

#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/softmax.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

constexpr std::array types{DataType::F32, DataType::F16, DataType::QASYMM8,
                           DataType::QASYMM8_SIGNED};

template <class Byte>
micro::Rows<Byte> rows_of(const Tensor& tensor) {
  return {data_of<std::byte>(tensor), tensor.info().strides()[0] * element_size(tensor.type())};
}

Tensor maxima_of(const Tensor& src) {
  const std::vector<double> values = stored_values(src);
  std::vector<double> maxima;
  for (auto row = values.begin(); row != values.end(); row += src.shape()[1]) {
    maxima.push_back(*std::max_element(row, row + src.shape()[1]));
  }
  return tensor_of({{src.shape()[0], 1}, src.type()}, maxima);
}

Tensor random_rows(DataType type, Index columns, Random& random) {
  const TensorInfo info({3, columns}, type, random_quantization(type, random));
  return random_tensor(with_random_gaps(info, random), random, 10);
}

TEST(RowMaxMicrokernels, AreExactAtEveryTail) {
  Random random;
  for (const DataType type : types) {
    for_each_usable(micro::row_max_table(type), [&](const auto& kernel) {
      for (Index columns = 1; columns <= 270; ++columns) {
        const Tensor src = random_rows(type, columns, random);
        const Tensor max = guarded_tensor({{3, 1}, type});
        kernel.function(rows_of<const std::byte>(src), rows_of<std::byte>(max), {3, columns});
        ASSERT_TRUE(same_bits(max, maxima_of(src)));
      }
    });
  }
}

TEST(SoftmaxMicrokernels, MatchFloat64AtEveryTail) {
  Random random;
  for (const DataType type : types) {
    for_each_usable(micro::softmax_table(type), [&](const auto& kernel) {
      for (Index trial = 2; trial < 600; trial += trial < 140 ? 1 : 91) {
        const Index columns = trial / 2;
        const bool is_log = trial % 2 == 1;
        const float beta = random.among({1.0F, 0.25F, 2.5F});
        const Tensor src = random_rows(type, columns, random);
        const Tensor max = maxima_of(src);
        const Quantization output = softmax_quantization(type, is_log);
        const Tensor dst = guarded_tensor(with_random_gaps({src.shape(), type, output}, random));
        const Guarded<float> scratch(columns);
        kernel.function(
            {.src = rows_of<const std::byte>(src),
             .max = rows_of<const std::byte>(max),
             .dst = rows_of<std::byte>(dst),
             .scratch = scratch.data(),
             .extent = {3, columns},
             .beta = is_quantized(type) ? beta * src.info().quantization().scale() : beta,
             .is_log = is_log,
             .scale = output.scale(),
             .zero_point = output.zero_point()});
        ASSERT_TRUE(is_softmax_of(dst, src, beta, is_log)) << columns;
      }
    });
  }
}

}  // namespace
}  // namespace muntin::test
