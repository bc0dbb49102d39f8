#include "microkernels/gemm/gemm.hpp"

#if defined(__x86_64__)
#define MUNTIN_ON_X86(function) function
#else
#define MUNTIN_ON_X86(function) nullptr
#endif

namespace muntin::micro {

std::span<const GemmKernel> gemm_table() {
  static constexpr GemmKernel rows[] = {
      {"avx2_gemm_f32_6x16", Isa::Avx2, MUNTIN_ON_X86(gemm_f32_avx2), 6, 16, 1024},
      {"portable_gemm_f32_4x8", Isa::Portable, gemm_f32_portable, 4, 8, 1024},
  };
  return rows;
}

}  // namespace muntin::micro
