#include "platform/file_bytes.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "core/error.hpp"
#include "core/memory.hpp"
#include "core/memory_budget.hpp"
#include "core/paths.hpp"
#include "platform/os.hpp"

namespace muntin {
namespace {

[[noreturn]] void cannot_read(const std::filesystem::path& path, const std::string& reason) {
  fail(ErrorCode::Io, "cannot read \"{}\": {}", to_utf8(path), reason);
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
  std::ignore = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) cannot_read(path, "it is not a regular file");
  if (error) cannot_read(path, error.message());
  const os::File file = os::open_to_read(path);
  if (!file) cannot_read(path, last_error());

  // Of what was opened, since another file may take its name at any time.
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  const std::optional facts = os::status_of(file.get());
  if (!facts) cannot_read(path, last_error());
  const Status status{*facts, now};
  const std::size_t size = status.size;

  if (copy || size == 0) {
    FileBytes contents(room_for_file(size), size);
    contents.status_ = status;
    if (std::fread(contents.start(), 1, size, file.get()) != size) {
      cannot_read(path, std::ferror(file.get()) != 0 ? last_error() : "it shrank while being read");
    }
    return contents;
  }
  FileBytes mapped(os::map_file(file.get(), size), size, true);
  if (!mapped.memory_) cannot_read(path, last_error());
  mapped.status_ = status;
  return mapped;
}

FileBytes FileBytes::copy_of(std::span<const std::byte> bytes) {
  FileBytes copy(room_for_file(bytes.size()), bytes.size());
  std::ranges::copy(bytes, copy.start());
  return copy;
}

FileBytes FileBytes::borrow(std::span<const std::byte> bytes) {
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignof(double) != 0) return copy_of(bytes);
  return {{std::shared_ptr<void>(), const_cast<std::byte*>(bytes.data())}, bytes.size()};
}

void FileBytes::release(std::span<const std::byte> part) const {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(part.data()) - reinterpret_cast<std::uintptr_t>(start());
  if (!is_mapped_ || offset >= size_) return;
  os::release_pages(start() + offset, std::min(part.size(), size_ - offset));
}

Tensor FileBytes::tensor_at(const std::byte* first, const TensorInfo& info) const {
  return {std::shared_ptr<void>(memory_, const_cast<std::byte*>(first)), info};
}

}  // namespace muntin
