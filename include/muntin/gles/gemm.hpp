#pragma once

#include <memory>

#include "muntin/activation.hpp"
#include "muntin/export.hpp"
#include "muntin/gles/tensor.hpp"
#include "muntin/status.hpp"

namespace muntin::gles {

/// The settings of a `Gemm`.
struct GemmInfo {
  float alpha = 1;
  /// If it is 0, C is not read.
  float beta = 1;
  /// Whether A is given as [..., K, M], and B as [..., N, K].
  bool transpose_a = false;
  bool transpose_b = false;
  Activation activation{};
};

/// dst = activation(alpha·A·B + beta·C), in F32 or F16. F16 is accumulated in F32, and rounded
/// once. It reshapes A and B first where the context's target gains from that.
///
/// A is [..., M, K] and B [..., K, N]; their batch axes broadcast. C is optional, and broadcasts to
/// dst, so [N] is a bias. Rows are contiguous, and may lie any distance apart. dst may be the very
/// tensor that C is, and overlaps no input otherwise.
class MUNTIN_API Gemm {
 public:
  Gemm();
  Gemm(Gemm&&) noexcept;
  Gemm& operator=(Gemm&&) noexcept;
  ~Gemm();

  /// Pass an empty `c` for none.
  static Status validate(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                         const TensorInfo& dst, const GemmInfo& info = {});
  /// Allocates `dst` if it is empty.
  void configure(const Tensor& a, const Tensor& b, const Tensor& c, Tensor& dst,
                 const GemmInfo& info = {});

  /// Declares B constant, and reshapes it now. Later runs use that copy, and B is let go.
  void prepare();
  /// Enqueues the GEMM, and does not wait.
  void run();

 private:
  class MUNTIN_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace muntin::gles
