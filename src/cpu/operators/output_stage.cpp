#include "cpu/operators/output_stage.hpp"

#include <cmath>

#include "core/kernel_checks.hpp"

namespace muntin::cpu {
namespace {

template <class T>
const T& for_column(std::span<const T> list, Index column) {
  return list[list.size() == 1 ? 0 : column];
}

void add_fixed_point(OutputStage& stage, const FixedPointMultiplier& factor) {
  require(factor.multiplier >= 0, "a fixed-point multiplier must not be negative, but one is {}",
          factor.multiplier);
  require(factor.shift >= -31 && factor.shift <= 31, "a shift must be from -31 to 31, not {}",
          factor.shift);
  stage.multipliers.push_back(factor.multiplier);
  stage.shifts.push_back(factor.shift);
}

}  // namespace

FixedPointMultiplier FixedPointMultiplier::from_real(double real) {
  require(real >= 0 && real < 0x1p30,
          "a fixed-point factor must be at least 0 and below 2^30, not {}", real);
  if (real < 0x1p-32) return {};
  int exponent = 0;
  const Index multiplier = std::llround(std::frexp(real, &exponent) * 0x1p31);
  if (multiplier == Index{1} << 31) return {1 << 30, -exponent - 1};
  return {static_cast<std::int32_t>(multiplier), -exponent};
}

OutputStage checked_output_stage(const TensorInfo& a, const TensorInfo& b, const TensorInfo& dst,
                                 const GemmLowpInfo& info) {
  const bool is_fixed_point = info.output_stage == GemmLowpInfo::OutputStage::FixedPoint;
  if (dst.type() == DataType::S32) {
    const GemmLowpInfo none;
    require(
        !is_fixed_point && info.multipliers.empty() && info.min == none.min && info.max == none.max,
        "an output stage or a clamp needs an 8-bit dst, but dst is S32");
    return {};
  }
  const auto [least, most] = quantized_range(dst.type());
  OutputStage stage{.min = std::max(info.min, least), .max = std::min(info.max, most)};
  require(stage.min <= stage.max, "the clamp from {} to {} leaves no value of {}", info.min,
          info.max, dst.type());
  const Index columns = dst.shape()[-1];
  const Index given = std::ssize(info.multipliers);
  require(is_fixed_point || given == 0, "multipliers are for the FixedPoint output stage only");
  require(given <= 1 || given == columns, "there are {} multipliers for {} columns", given,
          columns);

  const float a_scale = a.quantization().scale();
  const float dst_scale = dst.quantization().scale();
  for (Index column = 0; column < columns; ++column) {
    const float b_scale = for_column(b.quantization().scales(), column);
    if (given > 0) {
      add_fixed_point(stage, for_column(std::span(info.multipliers), column));
    } else if (is_fixed_point) {
      add_fixed_point(stage,
                      FixedPointMultiplier::from_real(double{a_scale} * b_scale / dst_scale));
    } else {
      stage.scales.push_back(a_scale * b_scale / dst_scale);
      require(std::isfinite(stage.scales.back()), "the factor {} x {} / {} is not finite", a_scale,
              b_scale, dst_scale);
    }
  }
  return stage;
}

}  // namespace muntin::cpu
