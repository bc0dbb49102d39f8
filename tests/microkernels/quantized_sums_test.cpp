#include "microkernels/reduce/quantized_sums.hpp"

#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

TEST(QuantizedSumMicrokernels, AreExactAtEveryTail) {
  Random random;
  for (const bool of_rows : {true, false}) {
    for_each_usable(
        of_rows ? micro::row_sums_table() : micro::column_sums_table(), [&](const auto& kernel) {
          for (Index columns = 1; columns <= 200; ++columns) {
            const Index rows = random.between(1, 19);
            const Tensor src =
                random_tensor(with_random_gaps({{rows, columns}, kernel.type}, random), random);
            const Tensor dst = guarded_tensor({{of_rows ? rows : columns}, DataType::S32});
            kernel.function({src.data(), src.info().strides()[0], dst.data(), 1, rows, columns});
            std::vector<double> expected(dst.info().elements());
            Index i = 0;
            for (const double quantized_value : stored_values(src))
              expected[of_rows ? i++ / columns : i++ % columns] += quantized_value;
            ASSERT_EQ(stored_values(dst), expected);
          }
        });
  }
}

TEST(QuantizedSumMicrokernels, WrapEachRowByItselfBeyond32Bits) {
  for_each_usable(micro::row_sums_table(), [](const auto& kernel) {
    if (kernel.type != DataType::QASYMM8) return;
    for (const Index columns : {(Index{1} << 24) - 1, Index{17'000'000}}) {
      const std::vector<std::uint8_t> row(columns, 255);
      std::vector<std::int32_t> sums(4);
      kernel.function({row.data(), 0, sums.data(), 1, 4, columns});
      ASSERT_EQ(sums, std::vector(4, static_cast<std::int32_t>(255 * columns)));
    }
  });
}

}  // namespace
}  // namespace muntin::test
