#include "platform/cpu_features.hpp"

#include <utility>

#include "platform/cpuid.hpp"
#include "platform/os.hpp"

namespace muntin {

#if defined(__x86_64__)

std::vector<std::string> detect_features() {
  const unsigned basic = ask_cpuid(1)[2];
  // The registers that the operating system saves.
  unsigned saved = 0;
  if ((basic & bit_OSXSAVE) != 0) asm volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  const bool has_avx = (basic & bit_AVX) != 0 && (saved & 0x06) == 0x06;
  const bool has_wide_registers = has_avx && (saved & 0xE0) == 0xE0;
  const auto [subleaves, second, third, fourth] = ask_cpuid(7);
  const unsigned newest = subleaves >= 1 ? ask_cpuid(7, 1)[0] : 0;

  const auto with_avx = [&](unsigned bits) { return has_avx && bits != 0; };
  const auto with_avx512 = [&](unsigned bits) { return has_wide_registers && bits != 0; };
  const std::pair<const char*, bool> known[] = {
      {"avx2", with_avx(second & bit_AVX2)},
      {"fma", with_avx(basic & bit_FMA)},
      {"f16c", with_avx(basic & bit_F16C)},
      {"bmi2", (second & bit_BMI2) != 0},
      {"avx_vnni", with_avx(newest & bit_AVXVNNI)},
      {"avx512f", with_avx512(second & bit_AVX512F)},
      {"avx512vl", with_avx512(second & bit_AVX512VL)},
      {"avx512dq", with_avx512(second & bit_AVX512DQ)},
      {"avx512bw", with_avx512(second & bit_AVX512BW)},
      {"avx512_vnni", with_avx512(third & bit_AVX512VNNI)},
      {"avx512_bf16", with_avx512(newest & bit_AVX512BF16)},
  };
  std::vector<std::string> features;
  for (const auto& [name, is_there] : known) {
    if (is_there) features.emplace_back(name);
  }
  return features;
}

#else

std::vector<std::string> detect_features() { return os::describe_processor().features; }

#endif

}  // namespace muntin
