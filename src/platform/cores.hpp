#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "muntin/shape.hpp"

namespace muntin {

/// How many of `cpus` have at least half the capacity of the fastest, as Linux states it under
/// `root`. That is all of them, unless the processor has big and little cores.
int count_big_cpus(std::span<const int> cpus, const std::filesystem::path& root = "/");

/// A CPU's share of its data cache of this level, as Linux states it under `root`, or else 0.
Index cache_share(int cpu, int level, const std::string& root = "");

/// Whether so many threads will not all find a big core, though there are little ones.
bool reaches_little_cores(int threads);

}  // namespace muntin
