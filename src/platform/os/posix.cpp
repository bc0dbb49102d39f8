// What Linux, Android and macOS share.

#if !defined(_WIN32)

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/os.hpp"

namespace muntin::os {
namespace {

std::shared_ptr<void> owning(void* mapping, std::size_t bytes) {
  if (mapping == MAP_FAILED) return nullptr;
  return {mapping, [bytes](void* start) { munmap(start, bytes); }};
}

std::chrono::nanoseconds duration_of(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Index process_id() { return getpid(); }

void around_forks(void (*before)(), void (*after)()) { pthread_atfork(before, after, after); }

bool can_load_library(const char* name) { return dlopen(name, RTLD_LAZY) != nullptr; }

Index page_size() { return sysconf(_SC_PAGESIZE); }

Index physical_memory() { return sysconf(_SC_PHYS_PAGES) * page_size(); }

std::shared_ptr<void> map_pages(std::size_t bytes) {
  return owning(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                bytes);
}

File open_to_read(const std::filesystem::path& path) {
  return {std::fopen(path.c_str(), "rbe"), std::fclose};
}

File create(const std::filesystem::path& path) {
  return {std::fopen(path.c_str(), "wbxe"), std::fclose};
}

std::optional<FileStatus> status_of(std::FILE* file) {
  struct stat facts{};
  if (fstat(fileno(file), &facts) != 0) return std::nullopt;
#if defined(__APPLE__)
  const timespec times[] = {facts.st_mtimespec, facts.st_ctimespec};
#else
  const timespec times[] = {facts.st_mtim, facts.st_ctim};
#endif
  return FileStatus{facts.st_size, static_cast<Index>(facts.st_dev),
                    static_cast<Index>(facts.st_ino), duration_of(times[0]), duration_of(times[1])};
}

std::shared_ptr<void> map_file(std::FILE* file, std::size_t bytes) {
  return owning(mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file), 0), bytes);
}

void release_pages(void* start, std::size_t bytes) {
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(start) % page_size();
  madvise(static_cast<std::byte*>(start) - into_page, into_page + bytes, MADV_DONTNEED);
}

bool seal(std::FILE* file, std::chrono::seconds modified) {
  const timespec times[] = {{0, UTIME_OMIT}, {modified.count(), 0}};
  futimens(fileno(file), times);
  return fsync(fileno(file)) == 0;
}

}  // namespace muntin::os

#endif
