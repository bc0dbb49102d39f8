#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>

#include "muntin/tensor.hpp"
#include "platform/os.hpp"

namespace muntin {

/// The read-only bytes of a file, mapped or in memory. Copies share them.
class FileBytes {
 public:
  /// What the file system said of a file just before it was read.
  struct Status : os::FileStatus {
    std::chrono::nanoseconds opened;
  };

  /// No bytes.
  FileBytes() = default;
  /// Maps a regular file, or with `copy` reads it. Throws Io, naming the file.
  static FileBytes open(const std::filesystem::path& path, bool copy);
  static FileBytes copy_of(std::span<const std::byte> bytes);
  /// The caller keeps them alive. They are copied unless they start at a multiple of 8.
  static FileBytes borrow(std::span<const std::byte> bytes);

  std::span<const std::byte> bytes() const { return {start(), size_}; }
  /// Unset if the bytes are no file's.
  const std::optional<Status>& status() const { return status_; }
  /// A tensor whose elements start at `first`, among these bytes, and which keeps them alive.
  Tensor tensor_at(const std::byte* first, const TensorInfo& info) const;
  /// If `part` is in this mapping, its pages stop counting as the process's memory. They are still
  /// there to be read, from the file.
  void release(std::span<const std::byte> part) const;

 private:
  FileBytes(std::shared_ptr<void> memory, std::size_t size, bool is_mapped = false)
      : memory_(std::move(memory)), size_(size), is_mapped_(is_mapped) {}
  std::byte* start() const { return static_cast<std::byte*>(memory_.get()); }

  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
  bool is_mapped_ = false;
  std::optional<Status> status_;
};

}  // namespace muntin
