#include "microkernels/gemm/gemm.hpp"

namespace muntin::micro {

using enum DataType;
using enum Isa;

// clang-format off
std::span<const GemmMicrokernel<float>> gemm_table() {
  static constexpr GemmMicrokernel<float> rows[] = {
      {.name = "avx512_gemm_f32_6x64", .isa = Avx512,
       .function = MUNTIN_ON_X86(gemm_f32_avx512),
       .type = F32, .source = F32, .weight_bytes = 4, .group = 1,
       .rows = 6, .panel_width = 64, .depth_block = 512},
      {.name = "avx512_gemm_f16_6x64", .isa = Avx512,
       .function = MUNTIN_ON_X86(gemm_f16_avx512),
       .type = F16, .source = F32, .weight_bytes = 2, .group = 1,
       .rows = 6, .panel_width = 64, .depth_block = 512},
      {.name = "avx512_gemm_bf16_6x64", .isa = Avx512,
       .function = MUNTIN_ON_X86(gemm_bf16_avx512),
       .type = BF16, .source = F32, .weight_bytes = 2, .group = 1,
       .rows = 6, .panel_width = 64, .depth_block = 512},
      {.name = "avx2_gemm_f32_6x16", .isa = Avx2,
       .function = MUNTIN_ON_X86(gemm_f32_avx2),
       .type = F32, .source = F32, .weight_bytes = 4, .group = 1,
       .rows = 6, .panel_width = 16, .depth_block = 1024},
      {.name = "avx2_gemm_f16_6x16", .isa = Avx2,
       .function = MUNTIN_ON_X86(gemm_f16_avx2),
       .type = F16, .source = F32, .weight_bytes = 2, .group = 1,
       .rows = 6, .panel_width = 16, .depth_block = 1024},
      {.name = "avx2_gemm_bf16_6x16", .isa = Avx2,
       .function = MUNTIN_ON_X86(gemm_bf16_avx2),
       .type = BF16, .source = F32, .weight_bytes = 2, .group = 1,
       .rows = 6, .panel_width = 16, .depth_block = 1024},
      {.name = "neon_gemm_f32_6x16", .isa = Neon,
       .function = MUNTIN_ON_ARM(gemm_f32_neon),
       .type = F32, .source = F32, .weight_bytes = 4, .group = 1,
       .rows = 6, .panel_width = 16, .depth_block = 512},
      // A conversion would take a multiplication's place, so 16 bits are widened when packed.
      {.name = "neon_gemm_f16_6x16", .isa = Neon,
       .function = MUNTIN_ON_ARM(gemm_f32_neon),
       .type = F16, .source = F32, .weight_bytes = 4, .group = 1,
       .rows = 6, .panel_width = 16, .depth_block = 512},
      {.name = "neon_gemm_bf16_6x16", .isa = Neon,
       .function = MUNTIN_ON_ARM(gemm_f32_neon),
       .type = BF16, .source = F32, .weight_bytes = 4, .group = 1,
       .rows = 6, .panel_width = 16, .depth_block = 512},
      {.name = "portable_gemm_f32_4x8", .isa = Portable,
       .function = gemm_f32_portable,
       .type = F32, .source = F32, .weight_bytes = 4, .group = 1,
       .rows = 4, .panel_width = 8, .depth_block = 1024},
      // With no instruction to convert F16, its weights are widened when they are packed.
      {.name = "portable_gemm_f16_4x8", .isa = Portable,
       .function = gemm_f32_portable,
       .type = F16, .source = F32, .weight_bytes = 4, .group = 1,
       .rows = 4, .panel_width = 8, .depth_block = 1024},
      {.name = "portable_gemm_bf16_4x8", .isa = Portable,
       .function = gemm_f32_portable,
       .type = BF16, .source = F32, .weight_bytes = 4, .group = 1,
       .rows = 4, .panel_width = 8, .depth_block = 1024},
  };
  return rows;
}

std::span<const GemmMicrokernel<float>> half_gemm_table() {
  // The short block of K bounds the error of sums in F16.
  static constexpr GemmMicrokernel<float> rows[] = {
      {.name = "neon_f16_gemm_f32_4x48", .isa = NeonF16,
       .function = MUNTIN_ON_ARM(gemm_f16_neon_f16),
       .type = F32, .source = F32, .weight_bytes = 2, .group = 1,
       .rows = 4, .panel_width = 48, .depth_block = 256},
      {.name = "neon_f16_gemm_f16_4x48", .isa = NeonF16,
       .function = MUNTIN_ON_ARM(gemm_f16_neon_f16),
       .type = F16, .source = F32, .weight_bytes = 2, .group = 1,
       .rows = 4, .panel_width = 48, .depth_block = 256},
  };
  return rows;
}

std::span<const GemmMicrokernel<float>> bf16_gemm_table() {
  static constexpr GemmMicrokernel<float> rows[] = {
      {.name = "avx512_bf16_gemm_bf16_6x64", .isa = Avx512Vnni,
       .function = MUNTIN_ON_X86(gemm_bf16_avx512_bf16),
       .type = BF16, .source = BF16, .weight_bytes = 4, .group = 2,
       .rows = 6, .panel_width = 64, .depth_block = 512, .feature = "avx512_bf16"},
      {.name = "neon_bf16_gemm_bf16_4x24", .isa = NeonI8mm,
       .function = MUNTIN_ON_ARM(gemm_bf16_neon_bf16),
       .type = BF16, .source = BF16, .weight_bytes = 4, .group = 4,
       .rows = 4, .panel_width = 24, .depth_block = 512, .feature = "bf16"},
      {.name = "emulated_gemm_bf16_4x8", .isa = Portable,
       .function = gemm_bf16_portable,
       .type = BF16, .source = BF16, .weight_bytes = 4, .group = 2,
       .rows = 4, .panel_width = 8, .depth_block = 1024},
  };
  return rows;
}

std::span<const GemmMicrokernel<std::int32_t>> integer_gemm_table() {
  static constexpr GemmMicrokernel<std::int32_t> rows[] = {
      {.name = "avx512_vnni_gemm_u8_6x64", .isa = Avx512Vnni,
       .function = MUNTIN_ON_X86(gemm_u8_avx512_vnni),
       .type = S8, .source = U8, .weight_bytes = 4, .group = 4,
       .rows = 6, .panel_width = 64, .depth_block = 1024, .requantizes = true},
      {.name = "avx512_gemm_s8_6x64", .isa = Avx512,
       .function = MUNTIN_ON_X86(gemm_s8_avx512),
       .type = S8, .source = S16, .weight_bytes = 2, .group = 2,
       .rows = 6, .panel_width = 64, .depth_block = 1024},
      {.name = "avx_vnni_gemm_u8_6x16", .isa = AvxVnni,
       .function = MUNTIN_ON_X86(gemm_u8_avx_vnni),
       .type = S8, .source = U8, .weight_bytes = 4, .group = 4,
       .rows = 6, .panel_width = 16, .depth_block = 1024},
      {.name = "avx2_gemm_u8_fours_4x16", .isa = Avx2,
       .function = MUNTIN_ON_X86(gemm_u8_fours_avx2),
       .type = S8, .source = U8, .weight_bytes = 4, .group = 4,
       .rows = 4, .panel_width = 16, .depth_block = 1024, .short_sum = 4},
      {.name = "avx2_gemm_u8_pairs_6x16", .isa = Avx2,
       .function = MUNTIN_ON_X86(gemm_u8_pairs_avx2),
       .type = S8, .source = U8, .weight_bytes = 4, .group = 4,
       .rows = 6, .panel_width = 16, .depth_block = 1024, .short_sum = 2},
      {.name = "avx2_gemm_s16_6x16", .isa = Avx2,
       .function = MUNTIN_ON_X86(gemm_s16_avx2),
       .type = S8, .source = S16, .weight_bytes = 4, .group = 2,
       .rows = 6, .panel_width = 16, .depth_block = 1024, .least_rows = 24},
      {.name = "avx2_gemm_s8_6x16", .isa = Avx2,
       .function = MUNTIN_ON_X86(gemm_s8_avx2),
       .type = S8, .source = S16, .weight_bytes = 2, .group = 2,
       .rows = 6, .panel_width = 16, .depth_block = 1024},
      {.name = "neon_i8mm_gemm_s8_4x24", .isa = NeonI8mm,
       .function = MUNTIN_ON_ARM(gemm_s8_neon_i8mm),
       .type = S8, .source = S8, .weight_bytes = 4, .group = 8,
       .rows = 4, .panel_width = 24, .depth_block = 512},
      {.name = "neon_dot_gemm_s8_6x16", .isa = NeonDot,
       .function = MUNTIN_ON_ARM(gemm_s8_neon_dot),
       .type = S8, .source = S8, .weight_bytes = 4, .group = 4,
       .rows = 6, .panel_width = 16, .depth_block = 512},
      {.name = "neon_gemm_s8_6x16", .isa = Neon,
       .function = MUNTIN_ON_ARM(gemm_s8_neon),
       .type = S8, .source = S16, .weight_bytes = 2, .group = 1,
       .rows = 6, .panel_width = 16, .depth_block = 512},
      {.name = "portable_gemm_s8_4x8", .isa = Portable,
       .function = gemm_s8_portable,
       .type = S8, .source = S16, .weight_bytes = 2, .group = 2,
       .rows = 4, .panel_width = 8, .depth_block = 1024},

      // For the points of Winograd's method.
      {.name = "avx512_gemm_s16_6x64", .isa = Avx512,
       .function = MUNTIN_ON_X86(gemm_s16_avx512),
       .type = S16, .source = S16, .weight_bytes = 4, .group = 2,
       .rows = 6, .panel_width = 64, .depth_block = 1024},
      {.name = "avx2_gemm_s16_6x16", .isa = Avx2,
       .function = MUNTIN_ON_X86(gemm_s16_avx2),
       .type = S16, .source = S16, .weight_bytes = 4, .group = 2,
       .rows = 6, .panel_width = 16, .depth_block = 1024},
      {.name = "neon_gemm_s16_6x16", .isa = Neon,
       .function = MUNTIN_ON_ARM(gemm_s16_neon),
       .type = S16, .source = S16, .weight_bytes = 4, .group = 1,
       .rows = 6, .panel_width = 16, .depth_block = 512},
      {.name = "portable_gemm_s16_4x8", .isa = Portable,
       .function = gemm_s16_portable,
       .type = S16, .source = S16, .weight_bytes = 4, .group = 2,
       .rows = 4, .panel_width = 8, .depth_block = 1024},
  };
  return rows;
}
// clang-format on

const GemmMicrokernel<float>& select_float_gemm(Isa isa, DataType type, Precision precision) {
  if (precision == Precision::BF16) {
    const auto& best = select(bf16_gemm_table(), isa, BF16);
    return best.feature == nullptr || CpuInfo::host().has(best.feature) ? best
                                                                        : bf16_gemm_table().back();
  }
  return select(isa == NeonF16 && type != BF16 ? half_gemm_table() : gemm_table(), isa, type);
}

const GemmMicrokernel<std::int32_t>& select_integer_gemm(Isa isa, TileNeeds needs) {
  const auto table = integer_gemm_table();
  const auto* best = &select(table, isa, S8);
  while (best->least_rows > needs.rows || best->short_sum > needs.short_sum)
    best = &select(std::span(best + 1, table.data() + table.size()), isa, S8);
  return *best;
}

}  // namespace muntin::micro
