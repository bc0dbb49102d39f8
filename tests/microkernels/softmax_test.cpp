#include "microkernels/softmax/softmax.hpp"

#include <cmath>

#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/softmax.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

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
  for_each_usable(micro::row_max_table(), [&](const auto& kernel) {
    for (Index columns = 1; columns <= 270; ++columns) {
      const Tensor src = random_rows(kernel.type, columns, random);
      const Tensor max = guarded_tensor({{3, 1}, kernel.type});
      kernel.function({src.data(), src.info().strides()[0], max.data(), 1, 3, columns});
      ASSERT_TRUE(same_bits(max, maxima_of(src)));
    }
  });
}

void check_softmax(const micro::Row<cpu::SoftmaxFunction>& kernel, bool is_log, Index columns,
                   Random& random) {
  const float beta = random.among({1.0F, 0.25F, 2.5F});
  const Tensor src = random_rows(kernel.type, columns, random);
  const Tensor max = maxima_of(src);
  const Quantization output = softmax_quantization(kernel.type, is_log);
  const Tensor dst = guarded_tensor(with_random_gaps({src.shape(), kernel.type, output}, random));
  const Guarded<float> scratch(columns);
  kernel.function(
      {.src = src.data(),
       .src_stride = src.info().strides()[0],
       .max = max.data(),
       .dst = dst.data(),
       .dst_stride = dst.info().strides()[0],
       .scratch = scratch.data(),
       .rows = 3,
       .columns = columns,
       .beta = is_quantized(kernel.type) ? beta * src.info().quantization().scale() : beta,
       .scale = output.scale(),
       .zero_point = output.zero_point(),
       .streams = random.coin()});
  EXPECT_TRUE(is_softmax_of(dst, src, beta, is_log)) << columns;
}

TEST(SoftmaxMicrokernels, MatchFloat64AtEveryTail) {
  Random random;
  for (const bool is_log : {false, true}) {
    for_each_usable(micro::softmax_table(is_log), [&](const auto& kernel) {
      for (Index columns = 1; columns < 1200; columns += columns < 70 ? 1 : 37) {
        check_softmax(kernel, is_log, columns, random);
      }
    });
  }
}

TEST(SoftmaxMicrokernels, GiveTheSameCodesOnEveryTier) {
  Random random;
  for (const bool is_log : {false, true}) {
    const Quantization output = softmax_quantization(DataType::QASYMM8, is_log);
    const Tensor src = random_tensor({{60'000, 19}, DataType::QASYMM8}, random);
    const Tensor max = maxima_of(src);
    std::vector<float> scratch(19);
    std::vector<Tensor> results;
    for (const Isa isa : isas()) {
      micro::select(micro::softmax_table(is_log), isa, src.type())
          .function({.src = src.data(),
                     .src_stride = 19,
                     .max = max.data(),
                     .dst = results.emplace_back(src.info()).data(),
                     .dst_stride = 19,
                     .scratch = scratch.data(),
                     .rows = 60'000,
                     .columns = 19,
                     .beta = 0.0137F,
                     .scale = output.scale(),
                     .zero_point = output.zero_point()});
      EXPECT_TRUE(same_bits(results.back(), results.front()));
    }
  }
}

}  // namespace
}  // namespace muntin::test
