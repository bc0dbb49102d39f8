#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace muntin {

/// The numbers of the CPUs that this thread may run on.
std::vector<int> allowed_cpus();

/// How many of `cpus` have at least half the capacity of the fastest, as Linux states it under
/// `root`. That is all of them, unless the processor has big and little cores.
int count_big_cpus(std::span<const int> cpus, const std::filesystem::path& root = "/");

/// Whether so many threads will not all find a big core, though there are little ones.
bool reaches_little_cores(int threads);

}  // namespace muntin
