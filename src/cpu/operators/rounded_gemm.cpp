#include "cpu/operators/rounded_gemm.hpp"

#include "core/math.hpp"
#include "core/shape_math.hpp"
#include "core/tensor_views.hpp"
#include "ops/weight_rounding.hpp"
#include "platform/tensor_checks.hpp"

namespace muntin::cpu {
namespace {

constexpr Index rounded_block_size = 32;

}  // namespace

bool RoundedGemm::suits(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                        const GemmInfo& info) {
  if (a.type() != DataType::F32 || a.rank() != 2 || b.rank() != 2 || info.transpose_a ||
      b.elements() == 0)
    return false;
  return c.empty() || (info.beta == 1 && c.shape() == Shape{b.shape()[info.transpose_b ? 0 : 1]});
}

RoundedGemm::RoundedGemm(const TensorInfo& a, const TensorInfo& b, const TensorInfo& c,
                         TensorInfo dst, const GemmInfo& info)
    : b_(b), info_(info) {
  const Index depth = a.shape()[1];
  const Index columns = dst.shape()[1];
  gemm_.configure(a,
                  {{{columns, depth}, DataType::U8},
                   {{columns, ceil_div(depth, rounded_block_size)}, DataType::F32}},
                  c, dst, {8, rounded_block_size, true, info.activation, info.isa});
}

bool RoundedGemm::prepare(const ConstTensorView& b, Scheduler& scheduler) {
  check_argument("Gemm", Slot::Src1, &b, b_);
  const Tensor rows = Tensor::copy_of({b.data(), info_.transpose_b ? b_ : matrix_transposed(b_)});
  const std::optional<ops::RoundedWeights> weights =
      ops::round_weights(rows, true, rounded_block_size);
  if (!weights) return false;
  const TensorView values(weights->values.data(), {rows.shape(), DataType::U8});
  for (std::uint8_t& value : values.values<std::uint8_t>()) value ^= 0x80;
  for (float& scale : weights->scales.values<float>()) scale *= info_.alpha;
  gemm_.prepare({values, weights->scales}, scheduler);
  return true;
}

}  // namespace muntin::cpu
