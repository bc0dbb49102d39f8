#include "microkernels/gemm/gemm.hpp"

#include <bit>
#include <cmath>

#include "core/math.hpp"
#include "support/byte_results.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/typed.hpp"

namespace muntin::test {
namespace {

/// Random elements in guarded memory, and their values.
struct Operand {
  Operand(DataType type, Index count, Random& random)
      : tensor(random_tensor({{count}, type}, random, 1)), values(stored_values(tensor)) {}

  template <class T>
  const T* data() const {
    return data_of<T>(tensor);
  }

  void limit_to(int largest) {
    for (Index i = 0; i < std::ssize(values); ++i) {
      values[i] = data_of<std::int8_t>(tensor)[i] = std::clamp<int>(values[i], -largest, largest);
    }
  }

  Tensor tensor;
  std::vector<double> values;
};

template <class Sum>
void check_strip(const micro::GemmMicrokernel<Sum>& kernel, micro::Extent each, Random& random) {
  using enum DataType;
  const Index strips = random.among<Index>({1, 1, 2});
  const micro::Extent extent{strips * each.rows, each.columns};
  constexpr bool is_integer = std::is_integral_v<Sum>;
  const Index per_step = kernel.elements_per_step();
  const Index group = kernel.group;
  const Index width = kernel.panel_width;
  const Index segments = random.between(1, 3);
  const Index depth = kernel.steps_for(random.between(1, 13) * per_step);
  const Index steps = segments * depth;
  const Index stride = extent.columns + random.between(0, 2);
  const Index c_size = ((extent.rows - 1) * stride) + extent.columns;

  std::vector<Operand> runs;
  const Guarded<const Sum*> a(segments * extent.rows);
  for (const Sum*& run : a)
    run = runs.emplace_back(kernel.source, depth * per_step, random).template data<Sum>();
  const Index weight_size = kernel.weight_bytes / per_step;
  const DataType half = kernel.type == BF16 ? BF16 : F16;
  Operand b(is_integer ? (weight_size == 1 ? S8 : S16) : (weight_size == 2 ? half : F32),
            round_up(extent.columns, width) * steps * per_step, random);
  if (kernel.short_sum > 1) b.limit_to(128 / kernel.short_sum);
  const Operand bias(data_type_of<Sum>, extent.columns, random);
  const Operand addend(data_type_of<Sum>, c_size, random);
  const Guarded<Sum> c(c_size);
  const micro::GemmStrip<Sum> strip{
      .a = {a.data(), extent.rows},
      .segments = segments,
      .depth = depth,
      .b = {b.data<std::byte>(), steps * width * kernel.weight_bytes},
      .bias = random.coin() ? bias.data<Sum>() : nullptr,
      .addend = {random.coin() ? addend.data<Sum>() : nullptr, stride},
      .c = {c.data(), stride},
      .extent = each,
      .strips = strips,
      .clamps = !is_integer && random.coin(),
      .min = -1,
      .max = 2};
  kernel.function(strip);

  for (Index i = 0; i < c_size; ++i) {
    const Index m = i / stride;
    const Index n = i % stride;
    if (n >= extent.columns) {
      ASSERT_EQ(std::bit_cast<std::int32_t>(c[i]), -1) << "it wrote between rows";
      continue;
    }
    double sum = (strip.bias != nullptr ? bias.values[n] : 0) +
                 (strip.addend.data != nullptr ? addend.values[i] : 0);
    double magnitude = 2;
    for (Index element = 0; element < steps * per_step; ++element) {
      const Index k = element / per_step;
      const Index weight = (n / width * steps * per_step * width) +
                           (((element / group * width) + (n % width)) * group) + (element % group);
      const double term = runs[(k / depth * extent.rows) + m].values[element % (depth * per_step)] *
                          b.values[weight];
      sum += term;
      magnitude += std::abs(term);
    }
    if (strip.clamps) sum = std::clamp<double>(sum, strip.min, strip.max);
    if (is_integer) sum = static_cast<std::int32_t>(static_cast<Index>(sum));
    const double roundings = is_integer ? 0 : (steps * per_step) + 2;
    // In F16, A is rounded too. The 2 in the magnitude covers what underflows.
    // Arm's BF16 sums round to odd, by up to a whole unit.
    const double roundoff =
        kernel.isa == Isa::NeonF16 ? 0x1p-11 : (kernel.source == BF16 ? 2 : 1) * unit_roundoff;
    ASSERT_TRUE(is_within(roundings * roundoff * magnitude, c[i], sum)) << m << ", " << n;
  }
  if constexpr (is_integer) {
    if (!kernel.requantizes) return;
    expect_requantized(strip.c, extent, random, [&](const micro::ByteResults& bytes) {
      micro::GemmStrip<Sum> into_bytes = strip;
      into_bytes.bytes = bytes;
      kernel.function(into_bytes);
    });
  }
}

TEST(GemmMicrokernels, MatchFloat64AtEveryHeightAndTail) {
  Random random;
  const auto check = [&](const auto& kernel) {
    if (kernel.feature != nullptr && !CpuInfo::host().has(kernel.feature)) return;
    for (Index rows = 1; rows <= kernel.rows; ++rows) {
      // Every tail, and then enough widths for the low tiles that span several panels.
      const Index width = kernel.panel_width;
      for (Index columns = 1; columns <= 6 * width; columns += columns <= 2 * width ? 1 : 7) {
        SCOPED_TRACE(text("{} x {}", rows, columns));
        check_strip(kernel, {rows, columns}, random);
      }
    }
  };
  for_each_usable(micro::gemm_table(), check);
  for_each_usable(micro::bf16_gemm_table(), check);
  for_each_usable(micro::integer_gemm_table(), check);
  if (can_run(Isa::NeonF16)) for_each_usable(micro::half_gemm_table(), check);
}

TEST(GemmMicrokernels, AClampKeepsNaN) {
  for_each_usable(micro::gemm_table(), [](const micro::GemmMicrokernel<float>& kernel) {
    const float* a = &not_a_number;
    const std::vector<std::byte> b(kernel.panel_width * kernel.weight_bytes, std::byte{0x3c});
    float c = 0;
    kernel.function({.a = {&a},
                     .segments = 1,
                     .depth = 1,
                     .b = {b.data()},
                     .c = {&c},
                     .extent = {1, 1},
                     .clamps = true,
                     .min = 0,
                     .max = 6});
    EXPECT_TRUE(std::isnan(c));
  });
}

}  // namespace
}  // namespace muntin::test
