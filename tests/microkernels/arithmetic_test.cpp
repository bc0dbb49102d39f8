#include "microkernels/elementwise/arithmetic.hpp"

#include "support/arithmetic.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

/// A source with one column is broadcast.
void check(const cpu::ElementwiseKernel& kernel, const Tensor& a, const Tensor& b,
           const TensorInfo& result, bool streams = false) {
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
                   result.shape()[1],
                   streams});

  ASSERT_TRUE(is_result_of(dst, kernel.operation, a, b));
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

TEST(ArithmeticMicrokernels, GiveTheSamePastTheCachesWhereverRowsStart) {
  Random random;
  for_each_usable(micro::arithmetic_table(), [&](const cpu::ElementwiseKernel& kernel) {
    for (const Index columns : {128, 133}) {
      const TensorInfo info({3, columns}, kernel.type, random_quantization(kernel.type, random));
      check(kernel, random_tensor(info, random), random_tensor(info, random), info, true);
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
