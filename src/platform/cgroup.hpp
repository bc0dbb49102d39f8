#pragma once

#include <filesystem>
#include <optional>
#include "muntin/shape.hpp"

namespace muntin {

/// A bound on any thread count, which turns a slip into an error rather than a fork bomb.
inline constexpr int max_threads = 1024;

/// The whole CPUs' worth of time, at least one, that this process's cgroup and its ancestors allow.
/// Reads cgroups v1 and v2 under `root`. Unset if there is no limit.
std::optional<int> cgroup_cpu_quota(const std::filesystem::path& root = "/");

/// The same for bytes of memory.
std::optional<Index> cgroup_memory_limit(const std::filesystem::path& root = "/");

}  // namespace muntin
