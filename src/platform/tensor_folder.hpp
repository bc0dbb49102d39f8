#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "platform/file_bytes.hpp"

namespace muntin {

/// Tensors that are slow to make, one to a file, which processes map and so share.
///
/// A file has a header, with the whole key, and then the elements. It gets its name only once all
/// of it is on the disk, and is never written again. The header also has the time of modification
/// that the file was given, and a checksum, which is computed only if that time has changed. A file
/// that fails any check is made anew, so the format needs no migrations.
class TensorFolder {
 public:
  /// It keeps nothing.
  TensorFolder() = default;
  /// `scope` is all that a tensor depends on besides its key.
  TensorFolder(std::filesystem::path folder, std::string scope)
      : folder_(std::move(folder)), scope_(std::move(scope)) {}

  /// What `make` gave for this key, now or before, with no quantization. If the folder cannot be
  /// written, it is `make`'s own.
  Tensor get(const std::string& key, const std::function<Tensor()>& make) const;

  /// Stands for a file's contents. The folder remembers it for as long as the file is untouched.
  std::string digest_of(const FileBytes& file) const;

 private:
  std::filesystem::path folder_;
  std::string scope_;
};

}  // namespace muntin
