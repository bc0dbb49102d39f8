#include "platform/cores.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <fstream>
#include <limits>
#include <string>

#include "core/error.hpp"
#include "platform/os.hpp"

namespace muntin {

int count_big_cpus(std::span<const int> cpus, const std::filesystem::path& root) {
  if (const std::optional count = os::performance_cores()) return *count;
  std::vector<int> capacities;
  int most = 0;
  for (const int cpu : cpus) {
    std::ifstream file(root / text("sys/devices/system/cpu/cpu{}/cpu_capacity", cpu));
    if (!(file >> capacities.emplace_back())) return static_cast<int>(cpus.size());
    most = std::max(most, capacities.back());
  }
  return static_cast<int>(
      std::ranges::count_if(capacities, [&](int one) { return one >= most / 2; }));
}

Index cache_share(int cpu, int level, const std::string& root) {
  for (int index = 0;; ++index) {
    const std::string cache =
        text("{}/sys/devices/system/cpu/cpu{}/cache/index{}/", root, cpu, index);
    int found = 0;
    std::string type;
    if (!(std::ifstream(cache + "level") >> found)) return 0;
    std::ifstream(cache + "type") >> type;
    if (found != level || type == "Instruction") continue;

    Index kibibytes = 0;
    std::string mask;
    std::ifstream(cache + "size") >> kibibytes;
    std::ifstream(cache + "shared_cpu_map") >> mask;
    int sharers = 0;
    for (const char digit : mask) {
      if (digit != ',')
        sharers +=
            std::popcount(static_cast<unsigned>(digit <= '9' ? digit - '0' : digit - 'a' + 10));
    }
    return (kibibytes << 10) / std::max(sharers, 1);
  }
}

bool reaches_little_cores(int threads) {
  static constinit std::atomic<int> most_on_big_cores = 0;
  if (most_on_big_cores == 0) {
    const std::vector<int> cpus = os::allowed_cpus();
    const int big = count_big_cpus(cpus);
    most_on_big_cores = big < std::ssize(cpus) ? big : std::numeric_limits<int>::max();
  }
  return threads > most_on_big_cores;
}

}  // namespace muntin
