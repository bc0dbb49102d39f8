#pragma once

/// @file
/// All that Muntin asks of the operating system, beyond the standard library. Each system has a
/// file in os/, and any layer may include this.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "muntin/shape.hpp"

namespace muntin::os {

// Processes and threads.

Index process_id();
/// Has `before` called before each fork, and `after` in the parent and the child.
void around_forks(void (*before)(), void (*after)());
/// It may return early. Neither keeps a lock that a fork could leave taken.
void sleep_while_equal(std::atomic<std::uint32_t>& word, std::uint32_t value);
void wake_all(std::atomic<std::uint32_t>& word);
bool can_load_library(const char* name);

// Memory.

Index page_size();
Index physical_memory();
/// Zeros, of which a page exists only once it is written. Null if there is no room.
std::shared_ptr<void> map_pages(std::size_t bytes);
void prefer_huge_pages(void* start, std::size_t bytes);
/// Has the allocator give the system back what it holds of freed memory.
void trim_heap();

// Files. Where these fail, `errno` tells why.

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

struct FileStatus {
  Index size;
  Index device;
  Index inode;
  /// Since 1970: of its contents, and of anything about it.
  std::chrono::nanoseconds modified;
  std::chrono::nanoseconds changed;
};

File open_to_read(const std::filesystem::path& path);
/// It must not exist yet.
File create(const std::filesystem::path& path);
std::optional<FileStatus> status_of(std::FILE* file);
/// Read-only. It outlives the `File`.
std::shared_ptr<void> map_file(std::FILE* file, std::size_t bytes);
/// These pages of a mapped file stop counting as the process's memory. They can still be read.
void release_pages(void* start, std::size_t bytes);
/// Gives a flushed file this time of modification if it can, and waits until it is on the disk.
bool seal(std::FILE* file, std::chrono::seconds modified);

// The processor.

/// The numbers of the CPUs that this thread may run on.
std::vector<int> allowed_cpus();

/// What the system knows. The rest is empty or 0.
struct Processor {
  std::string model;
  /// Arm's, as `CpuInfo::features` spells them.
  std::vector<std::string> features;
  /// One core's share.
  Index l1_bytes = 0;
  Index l2_bytes = 0;
};
Processor describe_processor();

/// Unset unless the system gives the count outright.
std::optional<int> performance_cores();

}  // namespace muntin::os
