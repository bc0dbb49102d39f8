#include "muntin/cpu_info.hpp"

#include <algorithm>
#include <array>

#include "platform/cpu_features.hpp"
#include "platform/cpuid.hpp"
#include "platform/os.hpp"

namespace muntin {
namespace {

#if defined(__x86_64__)

std::string brand_name() {
  std::array<unsigned, 13> words{};
  for (unsigned part = 0; part < 3; ++part)
    std::ranges::copy(ask_cpuid(0x80000002 + part), &words[4 * part]);
  std::string brand = reinterpret_cast<const char*>(words.data());
  brand.erase(0, brand.find_first_not_of(' '));
  brand.erase(brand.find_last_not_of(' ') + 1);
  return brand.empty() ? "x86-64" : brand;
}

/// Intel lists its caches in leaf 4, and AMD has a leaf for each level.
Index data_cache_bytes(unsigned level) {
  constexpr unsigned for_instructions = 2;
  for (unsigned index = 0; index < 16; ++index) {
    const auto [kind, shape, sets, flags] = ask_cpuid(4, index);
    if ((kind & 31) == 0) break;
    if ((kind & 31) == for_instructions || ((kind >> 5) & 7) != level) continue;
    return Index{(shape >> 22) + 1} * (((shape >> 12) & 0x3FF) + 1) * ((shape & 0xFFF) + 1) *
           (sets + 1);
  }
  return Index{level == 1 ? ask_cpuid(0x80000005)[2] >> 24 : ask_cpuid(0x80000006)[2] >> 16} << 10;
}

os::Processor host_processor() {
  return {brand_name(), {}, data_cache_bytes(1), data_cache_bytes(2)};
}

#else

os::Processor host_processor() { return os::describe_processor(); }

#endif

CpuInfo detect_cpu() {
  const os::Processor found = host_processor();
  return {.model = found.model.empty() ? "AArch64" : found.model,
          .features = detect_features(),
          .l1_bytes = found.l1_bytes > 0 ? found.l1_bytes : Index{32} << 10,
          .l2_bytes = found.l2_bytes > 0 ? found.l2_bytes : Index{512} << 10};
}

}  // namespace

const CpuInfo& CpuInfo::host() {
  static const CpuInfo info = detect_cpu();
  return info;
}

bool CpuInfo::has(std::string_view feature) const {
  return std::ranges::find(features, feature) != features.end();
}

}  // namespace muntin
