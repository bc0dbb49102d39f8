#include "files.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <random>

#include "errors.hpp"
#include "os.hpp"

namespace muntin::cli {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

bool write_through(std::FILE* file, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (!part.empty() && std::fwrite(part.data(), part.size(), 1, file) != 1) return false;
  }
  return std::fflush(file) == 0;
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const File file(std::fopen(path.string().c_str(), "rb"));
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get())) {
    fail("cannot read {}: {}", path.string(), std::strerror(errno));
  }
  return bytes;
}

void write_file(const std::filesystem::path& path, std::initializer_list<std::string_view> parts) {
  const std::string draft = fmt::format("{}.{:08x}.part", path.string(), std::random_device()());
  File file(std::fopen(draft.c_str(), "wb"));
  const bool is_written = file && write_through(file.get(), parts) && reach_disk(file.get());
  std::error_code error(is_written ? 0 : errno, std::generic_category());
  file.reset();
  if (is_written) std::filesystem::rename(draft, path, error);
  if (is_written && !error) return;
  std::remove(draft.c_str());
  fail("cannot write {}: {}", path.string(), error.message());
}

void write_standard_output(std::string_view text) {
  if (!write_through(stdout, {text})) fail("cannot print the result: {}", std::strerror(errno));
}

}  // namespace muntin::cli
