#include "platform/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <limits>
#include <thread>

#include "core/error.hpp"

namespace muntin {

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

int count_big_cpus(std::span<const int> cpus, const std::filesystem::path& root) {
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

bool reaches_little_cores(int threads) {
  static constinit std::atomic<int> most_on_big_cores = 0;
  if (most_on_big_cores == 0) {
    const std::vector<int> cpus = allowed_cpus();
    const int big = count_big_cpus(cpus);
    most_on_big_cores = big < std::ssize(cpus) ? big : std::numeric_limits<int>::max();
  }
  return threads > most_on_big_cores;
}

}  // namespace muntin
