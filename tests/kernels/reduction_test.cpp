#include "core/shape_math.hpp"
#include "kernels/job.hpp"
#include "kernels/panels.hpp"

namespace muntin::test {
namespace {

using cpu::GemmOperand;
using Info = cpu::GemmLowpReductionKernelInfo;
using enum DataType;

constexpr std::array operands{GemmOperand::A, GemmOperand::B};

/// Sums along K of plain matrices, whether or not the kernel is to see them reshaped.
struct Reduction {
  int k_axis() const { return operand == GemmOperand::A ? -1 : -2; }
  /// A position or the shape of the matrices, without K.
  Dims without_k(Dims dims) const {
    dims[k_axis()] = dims[-1];
    return subshape(dims, 0, dims.rank() - 1);
  }

  Job job(Isa isa, Random& random) const {
    Tensor src = matrices;
    if (info.is_reshaped) {
      const Matrices panels = panels_of(operand, matrices);
      src = tensor_of(random_info(matrices.type(), panels.shape, random), panels.values);
    }
    TensorInfo dst = random_info(S32, without_k(matrices.shape()), random);
    auto kernel = operand == GemmOperand::A
                      ? configured<cpu::GemmLowpMatrixAReductionKernel>(isa, src.info(), dst, info)
                      : configured<cpu::GemmLowpMatrixBReductionKernel>(isa, src.info(), dst, info);
    return {std::move(kernel), {src}, {dst}};
  }

  /// Exact in 64 bits, then wrapped.
  std::vector<double> reference() const {
    const TensorInfo dst = s32(without_k(matrices.shape()));
    const Index scalar = info.mul_by_scalar ? info.scalar : 1;
    const std::vector<double> quantized_values = stored_values(matrices);
    std::vector<double> sums(dst.elements());
    auto next = quantized_values.begin();
    for_each_position(matrices.shape(), [&](const Dims& at) {
      const double quantized_value = *next++;
      if (at[k_axis()] < info.k) sums[dot(without_k(at), dst.strides())] += quantized_value;
    });
    for (double& sum : sums) sum = static_cast<std::int32_t>(static_cast<Index>(sum) * scalar);
    return sums;
  }

  GemmOperand operand;
  Tensor matrices;
  Info info;
};

Shape matrix_shape(GemmOperand operand, Index sums, Index depth) {
  return operand == GemmOperand::A ? Shape{sums, depth} : Shape{depth, sums};
}

Reduction random_reduction(GemmOperand operand, Random& random) {
  const DataType type = random.among({QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM8_PER_CHANNEL});
  const Index sums = random.between(1, operand == GemmOperand::A ? 14 : 70);
  const Index depth = random.between(1, operand == GemmOperand::A ? 100 : 20);
  const Shape shape = with_random_batches(matrix_shape(operand, sums, depth), random);
  return {operand,
          random_tensor(random_info(type, shape, random), random),
          {.k = static_cast<int>(random.among<Index>({depth, depth, random.between(1, depth)})),
           .is_reshaped = random.coin(),
           .scalar = random.among({0, 3, -128, 0x7fffffff}),
           .mul_by_scalar = random.coin()}};
}

template <GemmOperand Operand>
Job random_job(Isa isa, Random& random) {
  return random_reduction(Operand, random).job(isa, random);
}

INSTANTIATE_TEST_SUITE_P(RowSums, KernelContract,
                         testing::Values(JobSource{"GemmLowpMatrixAReductionKernel",
                                                   random_job<GemmOperand::A>}));
INSTANTIATE_TEST_SUITE_P(ColumnSums, KernelContract,
                         testing::Values(JobSource{"GemmLowpMatrixBReductionKernel",
                                                   random_job<GemmOperand::B>}));

TEST(GemmLowpReductionKernels, SumTheFirstKRawValuesPlainOrReshaped) {
  on_every_tier([](Isa isa, Random& random) {
    for (const GemmOperand operand : operands) {
      for (int trial = 0; trial < 200; ++trial) {
        const Reduction reduction = random_reduction(operand, random);
        ASSERT_EQ(stored_values(reduction.job(isa, random).run()), reduction.reference());
      }
    }
  });
}

TEST(GemmLowpReductionKernels, NoValuesSumToZero) {
  on_every_tier([](Isa isa, Random& random) {
    for (const GemmOperand operand : operands) {
      for (const Index depth : {0, 9}) {
        const Tensor src = random_tensor(qasymm8(matrix_shape(operand, 21, depth)), random);
        for (const bool is_reshaped : {false, true}) {
          const Reduction reduction{operand, src, {.k = 0, .is_reshaped = is_reshaped}};
          EXPECT_EQ(stored_values(reduction.job(isa, random).run()), std::vector(21, 0.0));
        }
      }
    }
  });
}

TEST(GemmLowpReductionKernels, LongSumsOfExtremeCodesAreExact) {
  // Far more than 16-bit partial sums could hold.
  constexpr int depth = 4500;
  on_every_tier([](Isa isa, Random& random) {
    for (const GemmOperand operand : operands) {
      const Index sums = operand == GemmOperand::A ? 5 : 33;
      for (const auto& [type, quantized_value] :
           {std::pair(QASYMM8, 255.0), std::pair(QSYMM8, -128.0)}) {
        const Tensor src = tensor_of(info_of(type, matrix_shape(operand, sums, depth)),
                                     std::vector(sums * depth, quantized_value));
        for (const bool is_reshaped : {false, true}) {
          const Reduction reduction{operand, src, {.k = depth, .is_reshaped = is_reshaped}};
          EXPECT_EQ(stored_values(reduction.job(isa, random).run()),
                    std::vector(sums, depth * quantized_value));
        }
      }
    }
  });
}

TEST(GemmLowpReductionKernels, AnEmptyResultBecomesOneS32ForEachRowOrColumn) {
  TensorInfo row_sums;
  cpu::GemmLowpMatrixAReductionKernel().configure(qasymm8({2, 3, 5}), row_sums, {.k = 5});
  EXPECT_EQ(row_sums, s32({2, 3}));
  TensorInfo column_sums;
  cpu::GemmLowpMatrixBReductionKernel().configure(qasymm8({2, 3, 5}), column_sums, {.k = 3});
  EXPECT_EQ(column_sums, s32({2, 5}));
}

}  // namespace
}  // namespace muntin::test
