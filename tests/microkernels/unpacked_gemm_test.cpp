#include "microkernels/gemm/unpacked.hpp"

#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

/// Small whole numbers, whose sums are exact in every type.
Tensor whole_numbers(const TensorInfo& info, Random& random) {
  std::vector<double> values(info.elements());
  for (double& value : values) value = static_cast<double>(random.between(-9, 9));
  return tensor_of(with_random_gaps(info, random), values);
}

void check_unpacked(const micro::Row<micro::UnpackedGemm>& kernel, bool is_transposed,
                    micro::Extent extent, Index depth, Random& random) {
  const auto [rows, columns] = extent;
  const Tensor a = whole_numbers({{rows, depth}, kernel.type}, random);
  const Tensor b = whole_numbers(
      {is_transposed ? Shape{columns, depth} : Shape{depth, columns}, kernel.type}, random);
  const Tensor c = guarded_tensor(with_random_gaps({{rows, columns}, kernel.type}, random));
  const auto rows_of = [](const Tensor& matrix) {
    return micro::Rows<void>{matrix.data(), matrix.info().strides()[0]};
  };
  kernel.function({rows_of(a), rows_of(b), rows_of(c), extent, depth});

  const std::vector<double> left = stored_values(a);
  const std::vector<double> right = stored_values(b);
  std::vector<double> expected(rows * columns);
  for (Index i = 0; i < rows * columns; ++i) {
    const Index n = i % columns;
    for (Index k = 0; k < depth; ++k) {
      expected[i] += left[(i / columns * depth) + k] *
                     right[is_transposed ? (n * depth) + k : (k * columns) + n];
    }
  }
  ASSERT_EQ(stored_values(c), expected) << rows << " x " << columns << " x " << depth;
}

TEST(UnpackedGemmMicrokernels, AreExactAtEveryTail) {
  Random random;
  for (const bool is_transposed : {false, true}) {
    for_each_usable(micro::unpacked_gemm_table(is_transposed), [&](const auto& kernel) {
      for (Index columns = 1; columns < 220; columns += columns < 50 ? 1 : 23) {
        check_unpacked(kernel, is_transposed, {random.between(1, 13), columns},
                       random.between(1, 110), random);
      }
    });
  }
}

}  // namespace
}  // namespace muntin::test
