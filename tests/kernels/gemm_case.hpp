#pragma once

#include <array>

#include "kernels/job.hpp"

/// @file
/// What the tests of `Gemm` and `GemmLowp` share.

namespace muntin::test {

struct GemmSize {
  Index m;
  Index n;
  Index k;
};

/// Each crosses the driver's blocks along one axis or more, and fills no tile evenly.
inline constexpr std::array<GemmSize, 7> large_sizes{{{7, 35, 1031},
                                                      {13, 17, 2051},
                                                      {1, 3, 4099},
                                                      {197, 19, 33},
                                                      {391, 33, 21},
                                                      {7, 4100, 9},
                                                      {1, 2050, 70}}};

/// Each is worth several threads, or tempts a split along K.
inline constexpr std::array<GemmSize, 4> threaded_sizes{
    {{197, 35, 1031}, {20, 700, 101}, {1, 2050, 300}, {1, 3, 4099}}};

/// The shapes of the operands as they are given, and of the result.
struct GemmShapes {
  GemmShapes(const GemmSize& size, bool transpose_a, bool transpose_b);
  /// Puts batch axes in front, along some of which an operand broadcasts.
  void add_random_batches(Random& random);

  Shape a;
  Shape b;
  Shape dst;
};

/// The operands of a product. The addend is C or the bias, and may be left empty.
struct GemmCase {
  /// Σ (a − a's zero point)·(b − b's zero point) in float64, which is exact for quantized values.
  struct Reference {
    std::vector<double> sums;
    /// The sums of the terms' absolute values.
    std::vector<double> magnitudes;
  };

  Reference reference(bool transpose_a, bool transpose_b) const;
  /// Leaves B out if it is prepared.
  TensorPack pack(const TensorView& result, bool is_prepared = false) const;

  /// Configures an operator, and runs it once into poisoned memory.
  template <class Operator, class Info>
  Tensor run(const Info& info, bool prepare, int threads) const {
    Operator subject;
    TensorInfo result_info = dst;
    subject.configure(a.info(), b.info(), addend.info(), result_info, info);
    ThreadPool pool(threads);
    // A copy that is unmapped at once, so that a later read of it would fault.
    if (prepare) subject.prepare(tensor_of(b.info(), stored_values(b)), pool);
    Tensor result = guarded_tensor(result_info);
    subject.run(pack(result, prepare), pool);
    EXPECT_TRUE(has_untouched_gaps(result));
    return result;
  }

  Tensor a;
  Tensor b;
  Tensor addend;
  TensorInfo dst;
};

}  // namespace muntin::test
