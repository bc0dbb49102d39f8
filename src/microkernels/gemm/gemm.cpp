#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)
#define MUNTIN_ON_X86(function) function
#else
#define MUNTIN_ON_X86(function) nullptr
#endif

namespace muntin::micro {

using enum DataType;
using enum Isa;

// clang-format off
// Name, tier, function; type, source, weight bytes, group; rows, panel width, depth block.
std::span<const GemmKernel<float>> gemm_table() {
  static constexpr GemmKernel<float> rows[] = {
      {"avx512_gemm_f32_8x32", Avx512, MUNTIN_ON_X86(gemm_f32_avx512),
       F32, F32, 4, 1, 8, 32, 1024},
      {"avx512_gemm_f16_8x32", Avx512, MUNTIN_ON_X86(gemm_f16_avx512),
       F16, F32, 2, 1, 8, 32, 1024},
      {"avx2_gemm_f32_6x16", Avx2, MUNTIN_ON_X86(gemm_f32_avx2),
       F32, F32, 4, 1, 6, 16, 1024},
      {"avx2_gemm_f16_6x16", Avx2, MUNTIN_ON_X86(gemm_f16_avx2),
       F16, F32, 2, 1, 6, 16, 1024},
      {"portable_gemm_f32_4x8", Portable, gemm_f32_portable,
       F32, F32, 4, 1, 4, 8, 1024},
      // With no instruction to convert F16, its weights are widened when they are packed.
      {"portable_gemm_f16_4x8", Portable, gemm_f32_portable,
       F16, F32, 4, 1, 4, 8, 1024},
  };
  return rows;
}

std::span<const GemmKernel<std::int32_t>> integer_gemm_table() {
  static constexpr GemmKernel<std::int32_t> rows[] = {
      {"avx512_vnni_gemm_u8_8x32", Avx512Vnni, MUNTIN_ON_X86(gemm_u8_avx512_vnni),
       S8, U8, 4, 4, 8, 32, 1024},
      {"avx512_gemm_s8_8x32", Avx512, MUNTIN_ON_X86(gemm_s8_avx512),
       S8, S16, 2, 2, 8, 32, 1024},
      {"avx_vnni_gemm_u8_6x16", AvxVnni, MUNTIN_ON_X86(gemm_u8_avx_vnni),
       S8, U8, 4, 4, 6, 16, 1024},
      {"avx2_gemm_s16_6x16", Avx2, MUNTIN_ON_X86(gemm_s16_avx2),
       S8, S16, 4, 2, 6, 16, 1024, 24},
      {"avx2_gemm_s8_6x16", Avx2, MUNTIN_ON_X86(gemm_s8_avx2),
       S8, S16, 2, 2, 6, 16, 1024},
      {"portable_gemm_s8_4x8", Portable, gemm_s8_portable,
       S8, S16, 2, 2, 4, 8, 1024},
  };
  return rows;
}
// clang-format on

const GemmKernel<std::int32_t>& select_integer_gemm(Isa isa, Index rows) {
  const auto table = integer_gemm_table();
  const auto* best = &select(table, isa, S8);
  while (best->least_rows > rows)
    best = &select(std::span(best + 1, table.data() + table.size()), isa, S8);
  return *best;
}

}  // namespace muntin::micro
