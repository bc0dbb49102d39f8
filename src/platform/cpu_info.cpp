#include "muntin/cpu_info.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "platform/cpu_features.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace muntin {
namespace {

#if defined(__x86_64__)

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

std::string detect_model() { return "AArch64"; }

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
