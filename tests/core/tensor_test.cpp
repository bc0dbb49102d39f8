#include <cmath>
#include <numeric>

#include "core/shape_math.hpp"
#include "support/expect.hpp"
#include "support/random.hpp"

namespace muntin::test {
namespace {

TEST(Shape, CountsAxesFromEitherEnd) {
  const Shape shape{2, 3, 5};
  EXPECT_EQ(shape[0], 2);
  EXPECT_EQ(shape[-1], 5);
  EXPECT_EQ(shape.elements(), 30);
  EXPECT_EQ(Shape().elements(), 1);
  EXPECT_EQ(to_string(Shape{Shape::dynamic, 3}), "?x3");
}

TEST(Shape, RefusesWhatItCannotHold) {
  constexpr Index large = Index{1} << 40;
  EXPECT_TRUE(throws([] { Shape::filled(9, 1); }, "up to 8 axes, not 9"));
  EXPECT_TRUE(throws([] { Shape({large, large}).elements(); }, "too large"));
  EXPECT_TRUE(throws([] { Shape({0, large, large}).elements(); }, "too large"));
  EXPECT_TRUE(throws([] { TensorInfo({2, -3}, DataType::F32); }, "negative"));
}

TEST(TensorInfo, EmptyMeansUnsetRatherThanNoElements) {
  EXPECT_TRUE(TensorInfo().empty());
  EXPECT_FALSE(TensorInfo({0, 4}, DataType::F32).empty());
}

TEST(TensorInfo, StridesThatAreNeverUsedDoNotMatter) {
  const TensorInfo info({1, 4}, DataType::F32);
  EXPECT_EQ(info.with_strides({99, 1}), info);
  EXPECT_FALSE(info.with_strides({99, 2}).is_dense());
  EXPECT_TRUE(throws([&] { (void)info.with_strides({1}); }, "1 strides for the shape 1x4"));
}

TEST(TensorView, GivesItsValuesOnlyAsWhatTheyAre) {
  std::vector<float> values{1, 2, 3, 4, 5, 6};
  const TensorView view(values.data(), {2, 3});
  EXPECT_EQ(view.values<float>().data(), values.data());
  EXPECT_TRUE(throws([&] { view.values<std::int32_t>(); }, "holds F32, not S32"));

  const ConstTensorView transposed(values.data(), matrix_transposed(view.info()));
  EXPECT_TRUE(throws([&] { transposed.values<float>(); }, "not dense"));
  const Tensor copy = Tensor::copy_of(transposed);
  EXPECT_TRUE(std::ranges::equal(copy.values<float>(), std::vector<float>{1, 4, 2, 5, 3, 6}));
}

TEST(Reshaped, NamesTheSameElementsOrDeclines) {
  Random random;
  std::vector<std::int32_t> values(2 * 4 * 6 * 8);
  std::iota(values.begin(), values.end(), 0);
  int views = 0;
  for (int trial = 0; trial < 500; ++trial) {
    Dims order = identity_order(4);
    std::ranges::shuffle(order, random.engine());
    const TensorInfo whole = permuted(TensorInfo({2, 4, 6, 8}, DataType::S32), order);
    const TensorInfo part = slab(whole, random.between(0, 3), 0, random.between(1, 2)).info;
    Shape shape;
    for (Index rest = part.elements(); shape.rank() < 4; rest /= shape[-1]) {
      shape.push_back(shape.rank() == 3 ? rest : std::gcd(rest, random.between(1, 24)));
    }
    const std::optional<TensorInfo> view = reshaped(part, shape);
    if (!view) continue;
    ++views;
    const Tensor expected = Tensor::copy_of({values.data(), part});
    EXPECT_TRUE(same_bits({values.data(), *view}, {expected.data(), densified(*view)}));
  }
  EXPECT_GT(views, 20);
}

TEST(Half, EveryValueSurvivesAFloat) {
  for (unsigned bits = 0; bits <= 0xffff; ++bits) {
    Half half;
    half.bits = bits;
    const auto value = static_cast<float>(half);
    const bool is_nan = (bits & 0x7fff) > 0x7c00;
    ASSERT_EQ(std::isnan(value), is_nan);
    ASSERT_TRUE(is_nan ? std::isnan(static_cast<float>(Half(value))) : Half(value).bits == bits);
  }
}

TEST(Half, RoundsToNearestEven) {
  const auto rounded = [](float value) { return static_cast<float>(Half(value)); };
  EXPECT_EQ(Half(1.0F).bits, 0x3c00);
  EXPECT_EQ(rounded(2049), 2048);
  EXPECT_EQ(rounded(2051), 2052);
  EXPECT_EQ(rounded(65519), 65504);
  EXPECT_EQ(rounded(65520), infinity);
  EXPECT_EQ(rounded(0x1p-25F), 0);
  EXPECT_EQ(rounded(0x3p-25F), 0x1p-23F);
}

}  // namespace
}  // namespace muntin::test
