#include "muntin/cpu_info.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace muntin {
namespace {

#if defined(__x86_64__)

std::vector<std::string> detect_features() {
  // These built-ins also check that the operating system saves the wide registers.
  __builtin_cpu_init();
  std::array<unsigned, 4> words{};
  __get_cpuid(1, words.data(), &words[1], &words[2], &words[3]);
  const std::array<std::pair<const char*, bool>, 4> candidates{{
      {"avx2", __builtin_cpu_supports("avx2")},
      {"fma", __builtin_cpu_supports("fma")},
      {"f16c", __builtin_cpu_supports("avx") && (words[2] & bit_F16C) != 0},
      {"bmi2", __builtin_cpu_supports("bmi2")},
  }};
  std::vector<std::string> features;
  for (const auto& [name, present] : candidates) {
    if (present) features.emplace_back(name);
  }
  return features;
}

std::string detect_model() {
  constexpr unsigned first_brand_leaf = 0x80000002;
  std::array<unsigned, 13> words{};
  for (unsigned part = 0; part < 3; ++part) {
    unsigned* out = &words[4 * part];
    __get_cpuid(first_brand_leaf + part, out, out + 1, out + 2, out + 3);
  }
  std::string brand = reinterpret_cast<const char*>(words.data());
  brand.erase(0, brand.find_first_not_of(' '));
  brand.erase(brand.find_last_not_of(' ') + 1);
  return brand.empty() ? "x86-64" : brand;
}

#else

std::vector<std::string> detect_features() { return {}; }
std::string detect_model() { return "generic"; }

#endif

Index cache_bytes(int query, Index typical) {
  const Index bytes = sysconf(query);
  return bytes > 0 ? bytes : typical;
}

}  // namespace

const CpuInfo& CpuInfo::host() {
  static const CpuInfo info{
      .model = detect_model(),
      .features = detect_features(),
      .l1_bytes = cache_bytes(_SC_LEVEL1_DCACHE_SIZE, Index{32} << 10),
      .l2_bytes = cache_bytes(_SC_LEVEL2_CACHE_SIZE, Index{512} << 10),
  };
  return info;
}

bool CpuInfo::has(std::string_view feature) const {
  return std::ranges::find(features, feature) != features.end();
}

}  // namespace muntin
