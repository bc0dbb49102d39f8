#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "muntin/export.hpp"
#include "muntin/scheduler.hpp"
#include "muntin/status.hpp"

namespace muntin::cpu {

/// The real number multiplier × 2^(−31 − shift).
struct MUNTIN_API FixedPointMultiplier {
  /// The nearest one with a multiplier of at least 2^30, or 0 if `real` is below 2^−32. Throws
  /// unless `real` is at least 0 and below 2^30.
  static FixedPointMultiplier from_real(double real);

  /// Not negative.
  std::int32_t multiplier = 0;
  /// From −31 to 31. A negative one is a saturating left shift, before the multiplication.
  int shift = 0;

  bool operator==(const FixedPointMultiplier&) const = default;
};

/// The settings of a `GemmLowp`. All but the last two concern an 8-bit dst only.
struct GemmLowpInfo {
  /// How a sum is scaled by a.scale × b.scale / dst.scale, before dst's zero point is added.
  enum class OutputStage : std::uint8_t {
    /// One F32 multiplication, rounded half to even. The factor is computed in F32 too.
    Float,
    /// gemmlowp's: a rounding doubling high multiplication, then a right shift that rounds half
    /// away from zero. The factor is computed in float64.
    FixedPoint,
  };

  OutputStage output_stage = OutputStage::Float;
  /// For FixedPoint, instead of the factor from the scales: one, or one per column.
  std::vector<FixedPointMultiplier> multipliers{};
  /// A clamp on the quantized values, within their type's own range.
  std::int32_t min = std::numeric_limits<std::int32_t>::min();
  std::int32_t max = std::numeric_limits<std::int32_t>::max();
  /// Whether B is given as [..., N, K].
  bool transpose_b = false;
  /// By default `default_isa()`.
  std::optional<Isa> isa{};
};

/// dst = Σ_k (A − A's zero point)·(B − B's zero point) + bias, exactly, and with the same bytes on
/// every tier and any number of threads. A K for which S32 could overflow is refused; up to 33,025
/// is always taken. Adding the bias wraps.
///
/// A is [..., M, K] in QASYMM8, QASYMM8_SIGNED or QSYMM8. B is [..., K, N] in any of those, or in
/// QSYMM8_PER_CHANNEL along N. Their batch axes broadcast. The bias is optional, S32 [N]. dst is
/// S32, as an empty one becomes, or QASYMM8 or QASYMM8_SIGNED through the output stage. Rows are
/// contiguous, and may lie any distance apart.
///
/// It owns its workspace, so calls from several threads take turns.
class MUNTIN_API GemmLowp {
 public:
  GemmLowp();
  GemmLowp(GemmLowp&&) noexcept;
  GemmLowp& operator=(GemmLowp&&) noexcept;
  ~GemmLowp();

  /// Pass an empty `bias` for none.
  static Status validate(const TensorInfo& a, const TensorInfo& b, const TensorInfo& bias,
                         const TensorInfo& dst, const GemmLowpInfo& info = {});
  void configure(const TensorInfo& a, const TensorInfo& b, const TensorInfo& bias, TensorInfo& dst,
                 const GemmLowpInfo& info = {});

  /// Packs a constant B and sums its columns. Its memory is not needed afterwards.
  void prepare(const ConstTensorView& b, Scheduler& scheduler);
  /// A is in src 0, B in src 1, the bias in src 2, and the result in dst 0. Leave B out to use the
  /// one that was prepared; one that is given is packed for this run alone. From the second run on
  /// with as many threads, nothing is allocated.
  void run(const TensorPack& tensors, Scheduler& scheduler);

 private:
  class MUNTIN_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace muntin::cpu
