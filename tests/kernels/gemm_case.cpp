#include "kernels/gemm_case.hpp"

#include <cmath>

#include "core/shape_math.hpp"

namespace muntin::test {
namespace {

Shape batches_of(const Shape& shape) { return subshape(shape, 0, shape.rank() - 2); }

/// One run of K values for each row of A or column of B, in each of the result's batches.
std::vector<double> runs_along_k(const ConstTensorView& operand, bool k_is_last,
                                 const Shape& batches) {
  const TensorInfo info = k_is_last ? operand.info() : matrix_transposed(operand.info());
  std::vector<double> values = stored_values({operand.data(), info});
  for (double& value : values) value -= info.quantization().zero_point();
  const Shape& shape = info.shape();
  return expanded(values, shape, concatenated(batches, {shape[-2], shape[-1]}));
}

}  // namespace

GemmShapes::GemmShapes(const GemmSize& size, bool transpose_a, bool transpose_b)
    : a(transpose_a ? Shape{size.k, size.m} : Shape{size.m, size.k}),
      b(transpose_b ? Shape{size.n, size.k} : Shape{size.k, size.n}),
      dst{size.m, size.n} {}

void GemmShapes::add_random_batches(Random& random) {
  const Shape batches = with_random_batches({}, random);
  a = concatenated(randomly_narrowed(batches, random), a);
  b = concatenated(randomly_narrowed(batches, random), b);
  dst = concatenated(broadcast(batches_of(a), batches_of(b)), dst);
}

GemmCase::Reference GemmCase::reference(bool transpose_a, bool transpose_b) const {
  const Shape batches = batches_of(dst.shape());
  const std::vector<double> rows = runs_along_k(a, !transpose_a, batches);
  const std::vector<double> columns = runs_along_k(b, transpose_b, batches);
  const Index height = dst.shape()[-2];
  const Index width = dst.shape()[-1];
  const Index depth = a.shape()[transpose_a ? -2 : -1];

  Reference result;
  for (Index i = 0; i < dst.elements(); ++i) {
    const Index batch = i / (height * width);
    const double* row = rows.data() + (i / width * depth);
    const double* column = columns.data() + (((batch * width) + (i % width)) * depth);
    double sum = 0;
    double magnitude = 0;
    for (Index k = 0; k < depth; ++k) {
      sum += row[k] * column[k];
      magnitude += std::abs(row[k] * column[k]);
    }
    result.sums.push_back(sum);
    result.magnitudes.push_back(magnitude);
  }
  return result;
}

TensorPack GemmCase::pack(const TensorView& result, bool is_prepared) const {
  TensorPack pack{{Slot::Src0, ConstTensorView(a)}, {Slot::Dst0, result}};
  if (!is_prepared) pack.set({Slot::Src1, ConstTensorView(b)});
  if (!addend.info().empty()) pack.set({Slot::Src2, ConstTensorView(addend)});
  return pack;
}

}  // namespace muntin::test
