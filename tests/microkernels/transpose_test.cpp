#include "microkernels/transpose/transpose.hpp"

#include <numeric>

#include "core/shape_math.hpp"
#include "core/visit_type.hpp"
#include "microkernels/transpose/copy.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

template <class Word>
void check(micro::Transpose function, micro::Extent extent, Index gap) {
  const Guarded<Word> src((extent.rows * (extent.columns + gap)) - gap);
  const Guarded<Word> dst((extent.columns * (extent.rows + gap)) - gap);
  std::iota(src.begin(), src.end(), 0);
  function({src.data(), extent.columns + gap}, {dst.data(), extent.rows + gap}, extent);
  for (Index i = 0; i < std::ssize(dst); ++i) {
    const Index n = i / (extent.rows + gap);
    const Index m = i % (extent.rows + gap);
    ASSERT_EQ(dst[i],
              m < extent.rows ? src[(m * (extent.columns + gap)) + n] : static_cast<Word>(-1));
  }
}

TEST(TransposeMicrokernel, MovesEveryElementAndNoOther) {
  for_each_usable(micro::transpose_table(), [](const auto& kernel) {
    const auto check_words =
        visit_width(element_size(kernel.type), []<class Word>() { return &check<Word>; });
    for (const Index few : {2, 3, 4, 67}) {
      check_words(kernel.function, {few, 150}, 0);
      check_words(kernel.function, {150, few}, 0);
    }
    for (Index rows = 1; rows <= 37; ++rows) {
      for (Index columns = 1; columns <= 35; ++columns) {
        check_words(kernel.function, {rows, columns}, 0);
        check_words(kernel.function, {rows, columns}, 3);
      }
    }
  });
}

TEST(CopyMicrokernel, ReadsAtAnyStrides) {
  Random random;
  for_each_usable(micro::copy_table(), [&](const auto& kernel) {
    for (Index columns = 1; columns < 600; columns += columns < 70 ? 1 : 101) {
      const Index step = random.among<Index>({0, 1, 1, 3, -1});
      const Index width = ((columns - 1) * std::abs(step)) + 1;
      const Tensor src = random_tensor({{3, width}, kernel.type}, random);
      const TensorInfo dense({3, columns}, kernel.type);
      const ConstTensorView view =
          view_of(src, {step < 0 ? width - 1 : 0, dense.with_strides({width, step})});
      const Tensor dst = guarded_tensor(with_random_gaps(dense, random));
      kernel.function({view.data(), width, step}, {dst.data(), dst.info().strides()[0]},
                      {3, columns});
      ASSERT_TRUE(same_bits(dst, view));
    }
  });
}

TEST(InterleaveMicrokernels, FillMissingRowsWithZeros) {
  Random random;
  for_each_usable(micro::interleave_table(), [&](const auto& kernel) {
    for (Index columns = 1; columns <= 70; ++columns) {
      const Index rows = random.between(1, 4);
      const Tensor src = guarded_tensor({{rows, columns}, kernel.type});
      std::generate_n(data_of<std::uint8_t>(src), src.info().bytes(),
                      [&] { return random.between(1, 255); });
      const Tensor dst = guarded_tensor({{columns, 4}, kernel.type});
      kernel.function({src.data(), columns}, {rows, columns}, dst.data());
      std::vector<double> expected = stored_values(src);
      expected.resize(4 * columns);
      ASSERT_EQ(stored_values({dst.data(), matrix_transposed(dst.info())}), expected);
    }
  });
}

}  // namespace
}  // namespace muntin::test
