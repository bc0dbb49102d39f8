#include "platform/file_bytes.hpp"

#include <sys/mman.h>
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

/// Outside the model's budget, so that a limit means the same whether its files are mapped or not.
std::shared_ptr<void> room_for_file(std::size_t size) {
  const MemoryBudget::Scope own_budget;
  return allocate(static_cast<Index>(size));
}

}  // namespace

FileBytes FileBytes::open(const std::filesystem::path& path, bool copy) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) cannot_read(path, "it is not a regular file");
  if (error) cannot_read(path, error.message());
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) cannot_read(path, last_error());

  if (copy || size == 0) {
    FileBytes contents(room_for_file(size), size);
    if (std::fread(contents.start(), 1, size, file.get()) != size) {
      cannot_read(path, std::ferror(file.get()) != 0 ? last_error() : "it shrank while being read");
    }
    return contents;
  }
  void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (mapping == MAP_FAILED) cannot_read(path, last_error());
  return {{mapping, [size](void* start) { munmap(start, size); }}, size, true};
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
