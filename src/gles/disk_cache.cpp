#include "gles/disk_cache.hpp"

#include <fstream>
#include <random>
#include <sstream>

#include "core/error.hpp"
#include "muntin/version.hpp"

namespace muntin::gles {
namespace {

std::string digest(const std::string& bytes) {
  return text("{:016x}", std::hash<std::string>()(bytes));
}

}  // namespace

DiskCache::DiskCache(std::filesystem::path folder, const Adapter& adapter)
    : folder_(std::move(folder)),
      renderer_(adapter.renderer),
      versions_(text("Muntin {}\n{}\n{}\n{}\n", version(), adapter.vendor, adapter.renderer,
                     adapter.version)) {
  if (!is_enabled()) return;
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) {
    fail(ErrorCode::Io, "the cache folder {} cannot be made: {}", folder_.string(),
         error.message());
  }
}

/// The versions are no part of the name, so that a new driver's files replace the old one's.
std::filesystem::path DiskCache::path_of(const std::string& key) const {
  return folder_ / (digest(renderer_ + key) + ".muntin-gles");
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (!is_enabled()) return std::nullopt;
  std::ifstream file(path_of(key), std::ios::binary);
  std::string checksum;
  std::ostringstream rest;
  std::getline(file, checksum);
  rest << file.rdbuf();
  const std::string contents = std::move(rest).str();
  const std::string head = versions_ + key + '\0';
  if (checksum != digest(contents) || !contents.starts_with(head)) return std::nullopt;
  return contents.substr(head.size());
}

void DiskCache::store(const std::string& key, const std::string& value) const {
  if (!is_enabled()) return;
  const std::string contents = versions_ + key + '\0' + value;
  const std::filesystem::path draft = path_of(key) += text(".{}", std::random_device()());
  std::ofstream(draft, std::ios::binary) << digest(contents) << '\n' << contents;
  std::error_code error;
  std::filesystem::rename(draft, path_of(key), error);
  if (error) std::filesystem::remove(draft, error);
}

}  // namespace muntin::gles
