// For Android too, and with any C library.

#if defined(__linux__)

#include <malloc.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <thread>

#include "platform/cores.hpp"
#include "platform/os.hpp"

namespace muntin::os {
namespace {

// The kernel's own numbers, which not every C library's headers have.
constexpr int futex_wait_private = 128;
constexpr int futex_wake_private = 129;

/// Linux reports what all cores have, so a thread may move between big and little ones.
std::vector<std::string> arm_features() {
  std::vector<std::string> features;
#if defined(__aarch64__)
  struct Capability {
    const char* name;
    unsigned long word;
    int bit;
  };
  for (const auto& [name, word, bit] : std::initializer_list<Capability>{{"asimd", AT_HWCAP, 1},
                                                                         {"asimdhp", AT_HWCAP, 10},
                                                                         {"asimddp", AT_HWCAP, 20},
                                                                         {"i8mm", AT_HWCAP2, 13},
                                                                         {"sve", AT_HWCAP, 22},
                                                                         {"sve2", AT_HWCAP2, 1},
                                                                         {"bf16", AT_HWCAP2, 14}}) {
    if (((getauxval(word) >> bit) & 1) != 0) features.emplace_back(name);
  }
#endif
  return features;
}

}  // namespace

void sleep_while_equal(std::atomic<std::uint32_t>& word, std::uint32_t value) {
  syscall(SYS_futex, &word, futex_wait_private, value, nullptr, nullptr, 0);
}

void wake_all(std::atomic<std::uint32_t>& word) {
  syscall(SYS_futex, &word, futex_wake_private, INT_MAX, nullptr, nullptr, 0);
}

void prefer_huge_pages(void* start, std::size_t bytes) { madvise(start, bytes, MADV_HUGEPAGE); }

void trim_heap() {
#if defined(__GLIBC__)
  malloc_trim(0);
#endif
}

std::vector<int> allowed_cpus() {
  cpu_set_t mask;
  const bool has_mask = sched_getaffinity(0, sizeof mask, &mask) == 0;
  const int count = has_mask ? CPU_SETSIZE : std::max<int>(std::thread::hardware_concurrency(), 1);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < count; ++cpu) {
    if (!has_mask || CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

Processor describe_processor() {
  // Big cores come last.
  const int cpu = allowed_cpus().back();
  return {
      .features = arm_features(), .l1_bytes = cache_share(cpu, 1), .l2_bytes = cache_share(cpu, 2)};
}

std::optional<int> performance_cores() { return std::nullopt; }

}  // namespace muntin::os

#endif
