#pragma once

#include <memory>
#include <optional>

#include "muntin/activation.hpp"
#include "muntin/export.hpp"
#include "muntin/precision.hpp"
#include "muntin/scheduler.hpp"
#include "muntin/status.hpp"

namespace muntin::cpu {

/// The settings of a `Gemm`.
struct GemmInfo {
  float alpha = 1;
  /// If it is 0, C is not read.
  float beta = 1;
  /// Whether A is given as [..., K, M], and B as [..., N, K].
  bool transpose_a = false;
  bool transpose_b = false;
  Activation activation{};
  /// By default `default_isa()`.
  std::optional<Isa> isa{};
  /// What may be rounded, in F32. `Int8` is for a B that is prepared, with A and B two matrices of
  /// which A is not transposed, and with no C but a bias. Each 32 elements along K share a scale.
  Precision precision = Precision::F32;
};

/// dst = activation(alpha·A·B + beta·C), in F32 or F16. F16 is accumulated in F32, and rounded
/// once.
///
/// A is [..., M, K] and B [..., K, N]; their batch axes broadcast. C is optional, and broadcasts to
/// dst, so [N] is a bias. Rows are contiguous, and may lie any distance apart. dst may be the very
/// memory of a C of its shape. The result does not depend on the number of threads.
///
/// It owns its workspace, so calls from several threads take turns.
class MUNTIN_API Gemm {
 public:
  Gemm();
  Gemm(Gemm&&) noexcept;
  Gemm& operator=(Gemm&&) noexcept;
  ~Gemm();

  /// Pass an empty `c` for none.
  static Status validate(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                         const TensorInfo& dst, const GemmInfo& info = {});
  void configure(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c, TensorInfo& dst,
                 const GemmInfo& info = {});

  /// The one that was configured, or F32 where that does not apply or would gain nothing.
  Precision precision() const;

  /// Packs a constant B, whose memory is not needed afterwards.
  void prepare(const ConstTensorView& b, Scheduler& scheduler);
  /// A is in src 0, B in src 1, C in src 2, and the result in dst 0. Leave B out to use the one
  /// that was prepared; one that is given is packed for this run alone. From the second run on with
  /// as many threads, nothing is allocated.
  void run(const TensorPack& tensors, Scheduler& scheduler);

 private:
  class MUNTIN_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace muntin::cpu
