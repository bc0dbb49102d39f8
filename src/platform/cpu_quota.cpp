#include "platform/cpu_quota.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <string>

#include "core/error.hpp"
#include "muntin/cpu_info.hpp"
#include "platform/cores.hpp"

namespace muntin {
namespace {

namespace fs = std::filesystem;

/// One cgroup's own limit. "max" (v2) and -1 (v1) mean none.
std::optional<int> quota_of(const fs::path& group) {
  Index quota = 0;
  Index period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  // Rounded down: a thread that the kernel throttles holds up all the others.
  return static_cast<int>(std::clamp<Index>(quota / period, 1, max_threads));
}

int parse_threads(std::string_view setting) {
  int threads = 0;
  const auto [end, error] = std::from_chars(setting.begin(), setting.end(), threads);
  require(error == std::errc() && end == setting.end() && threads >= 1 && threads <= max_threads,
          "MUNTIN_THREADS must be a number from 1 to {}, not \"{}\"", max_threads, setting);
  return threads;
}

}  // namespace

std::optional<int> cgroup_cpu_quota(const fs::path& root) {
  std::optional<int> least;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is "number:controllers:path"; v2's has no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    const bool has_cpu = ("," + controllers + ",").find(",cpu,") != std::string::npos;
    if (!controllers.empty() && !has_cpu) continue;
    fs::path group = root / "sys/fs/cgroup" / controllers;
    // The first part of the path, "/", stands for the mount itself, which in a container is the
    // process's own group.
    for (const fs::path& part : fs::path(path)) {
      group /= part.relative_path();
      if (const auto quota = quota_of(group)) least = std::min(*quota, least.value_or(*quota));
    }
  }
  return least;
}

int default_threads() {
  const char* setting = std::getenv("MUNTIN_THREADS");
  if (setting != nullptr && *setting != '\0') return parse_threads(setting);
  // Linux moves busy threads to the big cores by itself, so they need no pinning.
  return std::min(count_big_cpus(allowed_cpus()), cgroup_cpu_quota().value_or(max_threads));
}

}  // namespace muntin
