#include "gles/gpu.hpp"

namespace muntin::test {
namespace {

using enum DataType;

gles::Tensor counting(Index count) {
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) values[i] = static_cast<double>(i);
  return gles::Tensor::copy_of(gpu(), tensor_of(f32({count}), values));
}

TEST(GlesTensor, ReadsBackWhatWasWrittenInAnyTypeAndStrides) {
  Random random;
  for (const DataType type : {F32, F16, F64, U8, S16, S64, QASYMM8}) {
    for (const Shape& shape : {Shape{}, {1}, {7}, {2, 3, 5}}) {
      const Tensor source = random_tensor(random_info(type, shape, random), random);
      const gles::Tensor copy = gles::Tensor::copy_of(gpu(), source);
      EXPECT_EQ(copy.info(), densified(source.info()));
      EXPECT_TRUE(same_bits(copy.read(), source));

      const gles::Tensor spread = poisoned(with_random_gaps(source.info(), random), 3);
      spread.write(source);
      EXPECT_EQ(spread.read().info(), copy.info());
      EXPECT_TRUE(same_bits(spread.read(), source));
      EXPECT_TRUE(has_untouched_surroundings(spread));
    }
  }
}

TEST(GlesTensor, AViewSharesTheBufferAtAnyStrides) {
  const gles::Tensor base = counting(12);
  const auto values = [&](Index offset, const Shape& shape, const Strides& strides) {
    return stored_values(base.view(offset, f32(shape).with_strides(strides)).read());
  };
  EXPECT_EQ(values(1, {2, 2}, {1, 4}), (std::vector<double>{1, 5, 2, 6}));
  EXPECT_EQ(values(11, {2, 2}, {-10, -1}), (std::vector<double>{11, 10, 1, 0}));
  EXPECT_EQ(values(3, {2, 2}, {0, 1}), (std::vector<double>{3, 4, 3, 4}));

  const gles::Tensor backwards = base.view(8, f32({4})).view(-4, f32({3}).with_strides({-2}));
  EXPECT_EQ(backwards.buffer(), base.buffer());
  EXPECT_EQ(backwards.offset(), 4);
  backwards.write(tensor_of(f32({3}), {-1, -2, -3}));
  EXPECT_EQ(values(0, {6}, {1}), (std::vector<double>{-3, 1, -2, 3, -1, 5}));
}

TEST(GlesTensor, AViewOutsideTheBufferOrOfAnotherTypeIsRefused) {
  const gles::Tensor base = counting(12);
  const auto refused = [&](Index offset, const TensorInfo& info, std::string_view words) {
    return throws([&] { static_cast<void>(base.view(offset, info)); }, words);
  };
  constexpr std::string_view outside = "does not lie in a buffer of 48 bytes";
  EXPECT_TRUE(refused(1, f32({12}), outside));
  EXPECT_TRUE(refused(-1, f32({1}), outside));
  EXPECT_TRUE(refused(1, f32({3}).with_strides({-1}), outside));
  EXPECT_TRUE(refused(std::numeric_limits<Index>::max(), f32({2}), outside));
  EXPECT_TRUE(refused(std::numeric_limits<Index>::min(), f32({2}), outside));
  EXPECT_TRUE(refused(0, f16({2}), "a view of F32 cannot be F16"));
}

TEST(GlesTensor, AMappingReadsAndWritesInPlace) {
  const gles::Tensor base = counting(6);
  {
    const Tensor mapped = base.view(5, f32({3}).with_strides({-2})).map();
    EXPECT_EQ(stored_values(mapped), (std::vector<double>{5, 3, 1}));
    data_of<float>(mapped)[-2] = 9;
  }
  EXPECT_EQ(stored_values(base.read()), (std::vector<double>{0, 1, 2, 9, 4, 5}));
}

TEST(GlesTensor, AMappedBufferIsRefusedUntilTheLastCopyOfTheMappingIsGone) {
  const gles::Tensor base = counting(6);
  const gles::Tensor other = base.view(4, f32({}));
  Tensor copy;
  {
    const Tensor mapped = base.view(0, f32({2})).map();
    copy = mapped;
  }
  EXPECT_TRUE(throws([&] { other.read(); }, "still mapped"));
  EXPECT_TRUE(throws([&] { other.map(); }, "still mapped"));
  EXPECT_TRUE(throws([&] { other.write(scalar_tensor(1.0F)); }, "still mapped"));
  copy = {};
  EXPECT_EQ(stored_values(other.read()), std::vector<double>{4});
}

TEST(GlesTensor, AMappingKeepsTheBufferAndItsContextAlive) {
  const Tensor source = Random().tensor({100});
  const Tensor mapped = gles::Tensor::copy_of(gles::Context(usual_options()), source).map();
  EXPECT_TRUE(same_bits(mapped, source));
}

TEST(GlesTensor, OneWithNoElementsIsNotEmpty) {
  const Tensor none(f32({3, 0}));
  const gles::Tensor tensor = gles::Tensor::copy_of(gpu(), none);
  EXPECT_EQ(tensor.context(), gpu());
  EXPECT_EQ(tensor.read().info(), none.info());
  EXPECT_EQ(tensor.map().info(), none.info());
}

TEST(GlesTensor, AnEmptyOneRefusesEveryUse) {
  const gles::Tensor empty;
  constexpr std::string_view words = "the GPU tensor is empty";
  EXPECT_TRUE(empty.info().empty());
  EXPECT_TRUE(throws([&] { empty.context(); }, words));
  EXPECT_TRUE(throws([&] { empty.buffer(); }, words));
  EXPECT_TRUE(throws([&] { empty.read(); }, words));
  EXPECT_TRUE(throws([&] { empty.map(); }, words));
  EXPECT_TRUE(throws([&] { empty.write(scalar_tensor(1.0F)); }, words));
  EXPECT_TRUE(throws([&] { static_cast<void>(empty.view(0, f32({1}))); }, words));
  EXPECT_TRUE(throws([&] { gles::Tensor(gpu(), unset); }, "needs a shape and a type"));
}

TEST(GlesTensor, ASourceOfAnotherShapeOrTypeOrWithNoMemoryIsRefused) {
  const gles::Tensor tensor = counting(6);
  EXPECT_TRUE(throws([&] { tensor.write(Tensor(f32({2, 3}))); }, "F32 2x3 cannot be written"));
  EXPECT_TRUE(throws([&] { tensor.write(Tensor(s32({6}))); }, "S32 6 cannot be written"));
  EXPECT_TRUE(throws([&] { tensor.write({nullptr, f32({6})}); }, "the source has no memory"));
}

TEST(GlesTensor, OneThatIsFarTooLargeIsRefusedAndTheContextLivesOn) {
  const gles::Context context(usual_options());
  const Status status = status_of([&] { gles::Tensor(context, f32({Index{1} << 48})); });
  EXPECT_TRUE(says(status, "allocating"));
  const Tensor source = Random().tensor({5});
  EXPECT_TRUE(same_bits(gles::Tensor::copy_of(context, source).read(), source));
}

}  // namespace
}  // namespace muntin::test
