#include "platform/cgroup.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

#include "core/error.hpp"
#include "muntin/cpu_info.hpp"
#include "platform/cores.hpp"
#include "platform/os.hpp"

namespace muntin {
namespace {

namespace fs = std::filesystem;

/// One cgroup's own limit. "max" (v2) and -1 (v1) mean none.
std::optional<Index> quota_of(const std::string& group) {
  Index quota = 0;
  Index period = 0;
  if (!(std::ifstream(group + "cpu.max") >> quota >> period)) {
    std::ifstream(group + "cpu.cfs_quota_us") >> quota;
    std::ifstream(group + "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  // Rounded down: a thread that the kernel throttles holds up all the others.
  return std::clamp<Index>(quota / period, 1, max_threads);
}

/// For none, v1 has a vast number.
std::optional<Index> memory_limit_of(const std::string& group) {
  Index bytes = 0;
  if (!(std::ifstream(group + "memory.max") >> bytes))
    std::ifstream(group + "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

/// The least `limit_of` this process's group and its ancestors. Paths are strings here, since GCC
/// 12's library crashes if it runs out of memory while it appends to one.
std::optional<Index> least_limit(const std::string& root, const std::string& controller,
                                 std::optional<Index> (*limit_of)(const std::string&)) {
  std::optional<Index> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  // Each line is "number:controllers:path"; v2's has no controllers.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    const bool has_it = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !has_it) continue;
    // A mount of several controllers may list them in another order, but each has a link to it.
    std::error_code ignored;
    const std::string mounts = root + "/sys/fs/cgroup/";
    std::string group =
        mounts + (fs::exists(mounts + controllers, ignored) ? controllers : controller);
    // The first part of the path is empty. It stands for the mount itself, which in a container is
    // the process's own group.
    std::istringstream parts(path);
    for (std::string part; std::getline(parts, part, '/');) {
      group += part + '/';
      if (const auto limit = limit_of(group)) least = std::min(*limit, least.value_or(*limit));
    }
  }
  return least;
}

int parse_threads(std::string_view setting) {
  int threads = 0;
  const auto [end, error] =
      std::from_chars(setting.data(), setting.data() + setting.size(), threads);
  require(error == std::errc() && end == setting.data() + setting.size() && threads >= 1 &&
              threads <= max_threads,
          "MUNTIN_THREADS must be a number from 1 to {}, not \"{}\"", max_threads, setting);
  return threads;
}

}  // namespace

std::optional<int> cgroup_cpu_quota(const fs::path& root) {
  return least_limit(root.string(), "cpu", quota_of);
}

std::optional<Index> cgroup_memory_limit(const fs::path& root) {
  return least_limit(root.string(), "memory", memory_limit_of);
}

int default_threads() {
  const char* setting = std::getenv("MUNTIN_THREADS");
  if (setting != nullptr && *setting != '\0') return parse_threads(setting);
  // Linux moves busy threads to the big cores by itself, so they need no pinning.
  return std::min(count_big_cpus(os::allowed_cpus()), cgroup_cpu_quota().value_or(max_threads));
}

}  // namespace muntin
