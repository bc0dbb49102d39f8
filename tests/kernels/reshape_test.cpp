#include "kernels/job.hpp"
#include "kernels/panels.hpp"

namespace muntin::test {
namespace {

using cpu::GemmOperand;
using enum DataType;

Job job_for(Isa isa, GemmOperand operand, const Tensor& src, TensorInfo dst = {}) {
  auto kernel = operand == GemmOperand::A
                    ? configured<cpu::GemmInterleave4x4Kernel>(isa, src.info(), dst)
                    : configured<cpu::GemmTranspose1xWKernel>(isa, src.info(), dst);
  return {std::move(kernel), {src}, {dst}};
}

template <GemmOperand Operand>
Job reshape_job(Isa isa, Random& random) {
  const DataType type =
      random.among({F32, F16, S32, S16, QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL});
  const Shape shape = with_random_batches({random.between(1, 14), random.between(1, 50)}, random);
  const Tensor src = random_tensor(random_info(type, shape, random), random);
  const TensorInfo dense = job_for(isa, Operand, src).destinations[0];
  return job_for(isa, Operand, src, with_random_gaps(dense, random));
}

INSTANTIATE_TEST_SUITE_P(Interleave, KernelContract,
                         testing::Values(JobSource{"GemmInterleave4x4Kernel",
                                                   reshape_job<GemmOperand::A>}));
INSTANTIATE_TEST_SUITE_P(Transpose, KernelContract,
                         testing::Values(JobSource{"GemmTranspose1xWKernel",
                                                   reshape_job<GemmOperand::B>}));

template <GemmOperand Operand>
void expect_the_index_formula() {
  on_every_tier([](Isa isa, Random& random) {
    for (int trial = 0; trial < 150; ++trial) {
      const Job job = reshape_job<Operand>(isa, random);
      const TensorInfo& src = job.sources[0].info();
      const Matrices expected = panels_of(Operand, job.sources[0]);
      const Tensor dst = job.run();
      ASSERT_TRUE(same_bits(dst, tensor_of({expected.shape, src.type()}, expected.values)));
      ASSERT_EQ(dst.info().quantization(), src.quantization());
    }
  });
}

TEST(GemmInterleave4x4Kernel, FollowsItsIndexFormula) {
  expect_the_index_formula<GemmOperand::A>();
}

TEST(GemmTranspose1xWKernel, FollowsItsIndexFormula) { expect_the_index_formula<GemmOperand::B>(); }

TEST(GemmInterleave4x4Kernel, FillsTheLastPanelWithZeros) {
  const Tensor a = tensor_of(s32({5, 2}), {1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  EXPECT_TRUE(same_bits(job_for(default_isa(), GemmOperand::A, a).run(),
                        tensor_of(s32({2, 8}), {1, 3, 5, 7, 2, 4, 6, 8, 9, 0, 0, 0, 10, 0, 0, 0})));
}

TEST(GemmTranspose1xWKernel, FillsTheLastPanelWithZeros) {
  const Tensor b = tensor_of(s32({2, 5}), {1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
  EXPECT_TRUE(same_bits(job_for(default_isa(), GemmOperand::B, b).run(),
                        tensor_of(s32({2, 8}), {1, 2, 3, 4, 6, 7, 8, 9, 5, 0, 0, 0, 10, 0, 0, 0})));
}

TEST(GemmReshapeKernels, AnEmptyMatrixGivesEmptyPanels) {
  for (const GemmOperand operand : {GemmOperand::A, GemmOperand::B}) {
    for (const Shape& shape : {Shape{0, 5}, Shape{5, 0}}) {
      const Tensor src = guarded_tensor(f32(shape));
      EXPECT_EQ(job_for(default_isa(), operand, src).run().shape(), panels_of(operand, src).shape);
    }
  }
}

}  // namespace
}  // namespace muntin::test
