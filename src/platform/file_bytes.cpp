#include "platform/file_bytes.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "core/error.hpp"
#include "core/memory.hpp"
#include "core/memory_budget.hpp"

namespace muntin {
namespace {

[[noreturn]] void cannot_read(const std::filesystem::path& path, const std::string& reason) {
  fail(ErrorCode::Io, "cannot read \"{}\": {}", path.string(), reason);
}

std::string last_error() { return std::generic_category().message(errno); }

std::chrono::nanoseconds duration_of(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// Outside the model's budget, so that a limit means the same whether its files are mapped or not.
std::shared_ptr<void> room_for_file(std::size_t size) {
  const MemoryBudget::Scope own_budget;
  return allocate(static_cast<Index>(size));
}

}  // namespace

FileBytes FileBytes::open(const std::filesystem::path& path, bool copy) {
  std::error_code error;
  std::ignore = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) cannot_read(path, "it is not a regular file");
  if (error) cannot_read(path, error.message());
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) cannot_read(path, last_error());

  // Of what was opened, since another file may take its name at any time.
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  struct stat facts{};
  if (fstat(fileno(file.get()), &facts) != 0) cannot_read(path, last_error());
  const Status status{static_cast<Index>(facts.st_dev), static_cast<Index>(facts.st_ino),
                      duration_of(facts.st_mtim), duration_of(facts.st_ctim), now};
  const std::size_t size = facts.st_size;

  if (copy || size == 0) {
    FileBytes contents(room_for_file(size), size);
    contents.status_ = status;
    if (std::fread(contents.start(), 1, size, file.get()) != size) {
      cannot_read(path, std::ferror(file.get()) != 0 ? last_error() : "it shrank while being read");
    }
    return contents;
  }
  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (mapping == MAP_FAILED) cannot_read(path, last_error());
  FileBytes mapped({mapping, [size](void* start) { munmap(start, size); }}, size, true);
  mapped.status_ = status;
  return mapped;
}

FileBytes FileBytes::copy_of(std::span<const std::byte> bytes) {
  FileBytes copy(room_for_file(bytes.size()), bytes.size());
  std::ranges::copy(bytes, copy.start());
  return copy;
}

void FileBytes::release(std::span<const std::byte> part) const {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(part.data()) - reinterpret_cast<std::uintptr_t>(start());
  if (!is_mapped_ || offset >= size_) return;
  const std::size_t into_page = offset % sysconf(_SC_PAGESIZE);
  madvise(start() + offset - into_page, into_page + std::min(part.size(), size_ - offset),
          MADV_DONTNEED);
}

Tensor FileBytes::tensor_at(const std::byte* first, const TensorInfo& info) const {
  return {std::shared_ptr<void>(memory_, const_cast<std::byte*>(first)), info};
}

}  // namespace muntin
