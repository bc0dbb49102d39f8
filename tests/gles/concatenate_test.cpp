#include "gles/job.hpp"
#include "muntin/gles/depth_concatenate_kernel.hpp"

namespace muntin::test {
namespace {

using enum DataType;

void concatenate(const gles::Tensor& input, unsigned depth_offset, const gles::Tensor& output) {
  gles::DepthConcatenateKernel kernel;
  kernel.configure(input, depth_offset, output);
  kernel.run(kernel.window());
}

TEST(GlesDepthConcatenateKernel, OddF16PlanesShareWordsInAnyOrder) {
  Random random;
  const Tensor whole = random_tensor(f16({2, 5, 3, 3}), random);
  const std::pair<unsigned, Index> parts[] = {{1, 3}, {4, 1}, {0, 1}};
  const gles::Tensor output = poisoned(whole.info());
  for (const auto& [first, count] : parts) {
    const Tensor part = Tensor::copy_of(view_of(whole, slab(whole.info(), -3, first, count)));
    concatenate(uploaded(part), first, output);
  }
  EXPECT_TRUE(same_bits(output.read(), whole));
  EXPECT_TRUE(has_untouched_surroundings(output));
}

TEST(GlesDepthConcatenateKernel, CopiesEveryF16BitPattern) {
  const Tensor patterns(f16({1, 256, 256}));
  for (Index i = 0; i < 65536; ++i) patterns.values<Half>()[i].bits = static_cast<std::uint16_t>(i);
  for (const Index offset : {0, 1}) {
    const gles::Tensor output = poisoned(patterns.info(), offset);
    concatenate(uploaded(patterns), 0, output);
    EXPECT_TRUE(same_bits(output.read(), patterns));
  }
}

TEST(GlesDepthConcatenateKernel, KeepsTheBitsOfF32NansSubnormalsAndZeros) {
  const std::array<std::uint32_t, 8> bits{0x7fc00001, 0xffc12345, 0x7f800001, 0xff923456,
                                          0x00000001, 0x807fffff, 0x80000000, 0xff800000};
  const ConstTensorView source(bits.data(), f32({2, 1, 4}));
  for (const Index offset : {0, 1}) {
    const gles::Tensor output = poisoned(source.info(), offset);
    concatenate(uploaded(source, offset), 0, output);
    EXPECT_TRUE(same_bits(output.read(), source));
  }
}

TEST(GlesDepthConcatenateKernel, AMatrixIsOnePlane) {
  const Tensor plane = Random().tensor({3, 5});
  const gles::Tensor output = poisoned(f32({4, 3, 5}));
  concatenate(uploaded(plane), 2, output);
  const gles::Tensor written = output.view(30, plane.info());
  EXPECT_TRUE(same_bits(written.read(), plane));
  EXPECT_TRUE(has_untouched_surroundings(written));
}

TEST(GlesDepthConcatenateKernel, TakesManyBatchAxesAndNoElements) {
  for (const DataType type : float_types) {
    Maker maker{type, true};
    for (const Shape& shape : {Shape{2, 3, 2, 2, 2, 3, 2, 3}, {0, 3, 3}, {2, 3, 0}, {0, 2, 3, 3}}) {
      EXPECT_TRUE(concatenate_job(maker, shape, 1, 2).is_right()) << to_string(shape);
    }
  }
}

}  // namespace
}  // namespace muntin::test
