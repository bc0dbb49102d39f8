#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "muntin/gles/adapter.hpp"

namespace muntin::gles {

/// Values that are slow to make, one to a file. A file holds a checksum, the whole key with the
/// driver's and Muntin's versions, and the value. It counts only if all of that matches, so the
/// format needs no migrations. Processes may share a folder.
class DiskCache {
 public:
  /// With an empty `folder` it keeps nothing. Throws if the folder cannot be made.
  DiskCache(std::filesystem::path folder, const Adapter& adapter);

  bool is_enabled() const { return !folder_.empty(); }
  std::optional<std::string> find(const std::string& key) const;
  /// If the file cannot be written, the value is only made again next time.
  void store(const std::string& key, const std::string& value) const;

 private:
  std::filesystem::path path_of(const std::string& key) const;

  std::filesystem::path folder_;
  std::string renderer_;
  std::string versions_;
};

}  // namespace muntin::gles
