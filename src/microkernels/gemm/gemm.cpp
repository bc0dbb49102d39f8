#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)
#define MUNTIN_ON_X86(function) function
#define MUNTIN_ON_ARM(function) nullptr
#else
#define MUNTIN_ON_X86(function) nullptr
#define MUNTIN_ON_ARM(function) function
#endif

namespace muntin::micro {

using enum DataType;
using enum Isa;

// clang-format off
// Name, tier, function; type, source, weight bytes, group; rows, panel width, depth block.
std::span<const GemmKernel<float>> gemm_table() {
  static constexpr GemmKernel<float> rows[] = {
      {"avx512_gemm_f32_6x64", Avx512, MUNTIN_ON_X86(gemm_f32_avx512),
       F32, F32, 4, 1, 6, 64, 512},
      {"avx512_gemm_f16_6x64", Avx512, MUNTIN_ON_X86(gemm_f16_avx512),
       F16, F32, 2, 1, 6, 64, 512},
      {"avx2_gemm_f32_6x16", Avx2, MUNTIN_ON_X86(gemm_f32_avx2),
       F32, F32, 4, 1, 6, 16, 1024},
      {"avx2_gemm_f16_6x16", Avx2, MUNTIN_ON_X86(gemm_f16_avx2),
       F16, F32, 2, 1, 6, 16, 1024},
      {"neon_gemm_f32_6x16", Neon, MUNTIN_ON_ARM(gemm_f32_neon),
       F32, F32, 4, 1, 6, 16, 512},
      // A conversion would take a multiplication's place, so F16 is widened when it is packed.
      {"neon_gemm_f16_6x16", Neon, MUNTIN_ON_ARM(gemm_f32_neon),
       F16, F32, 4, 1, 6, 16, 512},
      {"portable_gemm_f32_4x8", Portable, gemm_f32_portable,
       F32, F32, 4, 1, 4, 8, 1024},
      // With no instruction to convert F16, its weights are widened when they are packed.
      {"portable_gemm_f16_4x8", Portable, gemm_f32_portable,
       F16, F32, 4, 1, 4, 8, 1024},
  };
  return rows;
}

std::span<const GemmKernel<float>> half_gemm_table() {
  // The short block of K bounds the error of sums in F16.
  static constexpr GemmKernel<float> rows[] = {
      {"neon_f16_gemm_f32_4x48", NeonF16, MUNTIN_ON_ARM(gemm_f16_neon_f16),
       F32, F32, 2, 1, 4, 48, 256},
      {"neon_f16_gemm_f16_4x48", NeonF16, MUNTIN_ON_ARM(gemm_f16_neon_f16),
       F16, F32, 2, 1, 4, 48, 256},
  };
  return rows;
}

std::span<const GemmKernel<std::int32_t>> integer_gemm_table() {
  static constexpr GemmKernel<std::int32_t> rows[] = {
      {"avx512_vnni_gemm_u8_6x64", Avx512Vnni, MUNTIN_ON_X86(gemm_u8_avx512_vnni),
       S8, U8, 4, 4, 6, 64, 1024},
      {"avx512_gemm_s8_6x64", Avx512, MUNTIN_ON_X86(gemm_s8_avx512),
       S8, S16, 2, 2, 6, 64, 1024},
      {"avx_vnni_gemm_u8_6x16", AvxVnni, MUNTIN_ON_X86(gemm_u8_avx_vnni),
       S8, U8, 4, 4, 6, 16, 1024},
      {"avx2_gemm_s16_6x16", Avx2, MUNTIN_ON_X86(gemm_s16_avx2),
       S8, S16, 4, 2, 6, 16, 1024, 24},
      {"avx2_gemm_s8_6x16", Avx2, MUNTIN_ON_X86(gemm_s8_avx2),
       S8, S16, 2, 2, 6, 16, 1024},
      {"neon_i8mm_gemm_s8_4x24", NeonI8mm, MUNTIN_ON_ARM(gemm_s8_neon_i8mm),
       S8, S8, 4, 8, 4, 24, 512},
      {"neon_dot_gemm_s8_6x16", NeonDot, MUNTIN_ON_ARM(gemm_s8_neon_dot),
       S8, S8, 4, 4, 6, 16, 512},
      {"neon_gemm_s8_6x16", Neon, MUNTIN_ON_ARM(gemm_s8_neon),
       S8, S16, 2, 1, 6, 16, 512},
      {"portable_gemm_s8_4x8", Portable, gemm_s8_portable,
       S8, S16, 2, 2, 4, 8, 1024},
  };
  return rows;
}
// clang-format on

const GemmKernel<float>& select_float_gemm(Isa isa, DataType type) {
  return select(isa == NeonF16 ? half_gemm_table() : gemm_table(), isa, type);
}

const GemmKernel<std::int32_t>& select_integer_gemm(Isa isa, Index rows) {
  const auto table = integer_gemm_table();
  const auto* best = &select(table, isa, S8);
  while (best->least_rows > rows)
    best = &select(std::span(best + 1, table.data() + table.size()), isa, S8);
  return *best;
}

}  // namespace muntin::micro
