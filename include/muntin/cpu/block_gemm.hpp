/// @file
/// A GEMM whose weights are block-quantized, and stay so in memory.

#pragma once

#include <memory>
#include <optional>

#include "muntin/activation.hpp"
#include "muntin/cpu_info.hpp"
#include "muntin/scheduler.hpp"
#include "muntin/status.hpp"
#include "muntin/tensor_pack.hpp"

namespace muntin::cpu {

/// The settings of a `BlockGemm`.
struct BlockGemmInfo {
  /// Of a weight: 4 or 8.
  int bits = 4;
  /// How many neighbours along K share a scale and a zero point. A multiple of 16.
  Index block_size = 32;
  /// Whether each 32 elements of A may be rounded to 8 bits, which is about three times as fast.
  bool may_quantize_a = false;
  Activation activation{};
  /// By default `default_isa()`.
  std::optional<Isa> isa{};
};

/// The weights of a `BlockGemm`, as `TensorInfo`s or as views. All are dense, and laid out as those
/// of ONNX Runtime's MatMulNBits.
template <class AnyTensor>
struct BlockWeights {
  /// U8, [N, bytes], low bits first. A row may go on to the end of its last block.
  AnyTensor values;
  /// F32, [N, blocks].
  AnyTensor scales;
  /// U8, [N, bytes], packed as the values are. If it is empty, each is the middle of their range.
  AnyTensor zero_points{};
};

/// dst = activation(A·Bᵀ + bias) in F32, where each weight of B is scale·(value − zero point).
///
/// A is [M, K] and dst [M, N]. Their rows are contiguous, and may lie any distance apart. The bias
/// is optional, and [N]. The result does not depend on the number of threads.
///
/// It owns its workspace, so calls from several threads take turns.
class MUNTIN_API BlockGemm {
 public:
  BlockGemm();
  BlockGemm(BlockGemm&&) noexcept;
  BlockGemm& operator=(BlockGemm&&) noexcept;
  ~BlockGemm();

  /// Pass an empty `bias` for none.
  static Status validate(const TensorInfo& a, const BlockWeights<TensorInfo>& b,
                         const TensorInfo& bias, const TensorInfo& dst,
                         const BlockGemmInfo& info = {});
  void configure(const TensorInfo& a, const BlockWeights<TensorInfo>& b, const TensorInfo& bias,
                 TensorInfo& dst, const BlockGemmInfo& info = {});

  /// Packs the weights, whose memory is not needed afterwards. They are kept by a later `configure`
  /// that changes only M, the bias, or the last three settings.
  void prepare(const BlockWeights<ConstTensorView>& b, Scheduler& scheduler);

  /// A is in src 0, the bias in src 2, and the result in dst 0. From the second run on with as many
  /// threads, nothing is allocated.
  void run(const TensorPack& tensors, Scheduler& scheduler);

 private:
  class MUNTIN_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace muntin::cpu
