#if defined(__APPLE__)

#include <sys/sysctl.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "platform/os.hpp"

namespace muntin::os {
namespace {

/// 0 if the system has no such entry.
Index system_number(const char* name) {
  // An entry of 32 bits fills the low half.
  std::int64_t number = 0;
  std::size_t size = sizeof number;
  return sysctlbyname(name, &number, &size, nullptr, 0) == 0 ? number : 0;
}

}  // namespace

void sleep_while_equal(std::atomic<std::uint32_t>& word, std::uint32_t value) { word.wait(value); }

void wake_all(std::atomic<std::uint32_t>& word) { word.notify_all(); }

void prefer_huge_pages(void* /*start*/, std::size_t /*bytes*/) {}

void trim_heap() {}

std::vector<int> allowed_cpus() {
  std::vector<int> cpus(std::max<Index>(system_number("hw.logicalcpu"), 1));
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

Processor describe_processor() {
  std::array<char, 256> brand{};
  std::size_t size = brand.size() - 1;
  sysctlbyname("machdep.cpu.brand_string", brand.data(), &size, nullptr, 0);
  // Level 0 is that of the performance cores.
  const Index sharers = std::max<Index>(system_number("hw.perflevel0.cpusperl2"), 1);
  Processor processor{.model = brand.data(),
                      .l1_bytes = system_number("hw.perflevel0.l1dcachesize"),
                      .l2_bytes = system_number("hw.perflevel0.l2cachesize") / sharers};
  for (const auto& [name, entry] :
       {std::pair("asimd", "hw.optional.arm64"), std::pair("asimdhp", "hw.optional.arm.FEAT_FP16"),
        std::pair("asimddp", "hw.optional.arm.FEAT_DotProd"),
        std::pair("i8mm", "hw.optional.arm.FEAT_I8MM"),
        std::pair("bf16", "hw.optional.arm.FEAT_BF16")}) {
    if (system_number(entry) != 0) processor.features.emplace_back(name);
  }
  return processor;
}

std::optional<int> performance_cores() {
  const Index count = system_number("hw.perflevel0.logicalcpu");
  return count > 0 ? std::optional(static_cast<int>(count)) : std::nullopt;
}

}  // namespace muntin::os

#endif
