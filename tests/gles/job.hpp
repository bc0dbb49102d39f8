#pragma once

#include <memory>

#include "gles/gpu.hpp"
#include "muntin/gles/gemm.hpp"
#include "muntin/gles/gemm_kernels.hpp"

/// @file
/// Configured kernels, each with what it should compute.

namespace muntin::test {

/// Makes a job's tensors: dense and aligned, or else with gaps and at odd offsets.
struct Maker {
  gles::Tensor output(const Shape& shape);
  gles::Tensor input(const Shape& shape);
  /// A size from 2 to `most`. Where tensors are aligned, it suits vectors.
  Index size(Index most);

  DataType type = DataType::F32;
  bool is_ragged = false;
  Random random{};
  gles::Context context = gpu();
};

struct Job {
  /// Poisons the output's buffer, runs these windows, and reads the output.
  Tensor run(const std::vector<Window>& parts) const;
  Tensor run() const { return run({kernel->window()}); }
  /// Whether a run gives what is expected, and writes nothing else.
  testing::AssertionResult is_right() const;

  std::unique_ptr<gles::Kernel> kernel;
  /// The elements that the kernel writes.
  gles::Tensor output;
  Expected expected;
};

/// alpha·A·B + beta·C in float64, with bounds that hold for any order of F32 sums.
Expected product_of(const ConstTensorView& a, const ConstTensorView& b,
                    const ConstTensorView& c = {}, const gles::GemmInfo& info = {});

Job interleave_job(Maker& maker, const Shape& shape, int multiplier = 1);
Job transpose_job(Maker& maker, const Shape& shape, int multiplier = 1);
/// Into an output with `before` and `after` more planes.
Job concatenate_job(Maker& maker, const Shape& shape, unsigned before, unsigned after);

/// How a `GemmMatrixMultiplyKernel` is configured.
struct Multiplication {
  float alpha = 1;
  bool is_reshaped = false;
  int width_multiplier = 1;
  int height_multiplier = 1;
  /// Whether m, n and k are left at 0.
  bool omits_sizes = false;
};

/// Runs the reshape kernels first, if need be.
Job multiply_job(Maker& maker, const gles::Tensor& a, const gles::Tensor& b,
                 const Multiplication& how = {});
Job multiply_job(Maker& maker, const Shape& a, const Shape& b, const Multiplication& how = {});

}  // namespace muntin::test
