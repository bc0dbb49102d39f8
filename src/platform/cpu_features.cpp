#include "platform/cpu_features.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include <array>
#include <utility>

namespace muntin {
namespace {

using Feature = std::pair<const char*, bool>;

#if defined(__x86_64__)

/// EAX, EBX, ECX and EDX; zero if the processor has no such leaf.
std::array<unsigned, 4> cpuid(unsigned leaf, unsigned subleaf) {
  std::array<unsigned, 4> words{};
  __get_cpuid_count(leaf, subleaf, words.data(), &words[1], &words[2], &words[3]);
  return words;
}

std::vector<Feature> known_features() {
  // These built-ins also check that the operating system saves the wide registers.
  __builtin_cpu_init();
  const bool has_avx = __builtin_cpu_supports("avx");
  return {
      {"avx2", __builtin_cpu_supports("avx2")},
      {"fma", __builtin_cpu_supports("fma")},
      {"f16c", has_avx && (cpuid(1, 0)[2] & bit_F16C) != 0},
      {"bmi2", __builtin_cpu_supports("bmi2")},
      {"avx_vnni", has_avx && cpuid(7, 0)[0] >= 1 && (cpuid(7, 1)[0] & bit_AVXVNNI) != 0},
      {"avx512f", __builtin_cpu_supports("avx512f")},
      {"avx512vl", __builtin_cpu_supports("avx512vl")},
      {"avx512dq", __builtin_cpu_supports("avx512dq")},
      {"avx512bw", __builtin_cpu_supports("avx512bw")},
      {"avx512_vnni", __builtin_cpu_supports("avx512vnni")},
      {"avx512_bf16", __builtin_cpu_supports("avx512bf16")},
  };
}

#else

// Linux reports what all cores have, so a thread may move between big and little ones.
std::vector<Feature> known_features() {
  const auto first = getauxval(AT_HWCAP);
  const auto second = getauxval(AT_HWCAP2);
  return {
      {"asimd", (first & HWCAP_ASIMD) != 0},     {"asimdhp", (first & HWCAP_ASIMDHP) != 0},
      {"asimddp", (first & HWCAP_ASIMDDP) != 0}, {"i8mm", (second & HWCAP2_I8MM) != 0},
      {"sve", (first & HWCAP_SVE) != 0},         {"sve2", (second & HWCAP2_SVE2) != 0},
      {"bf16", (second & HWCAP2_BF16) != 0},
  };
}

#endif

}  // namespace

std::vector<std::string> detect_features() {
  std::vector<std::string> features;
  for (const auto& [name, present] : known_features()) {
    if (present) features.emplace_back(name);
  }
  return features;
}

}  // namespace muntin
