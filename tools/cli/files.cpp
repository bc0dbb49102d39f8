#include "files.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "errors.hpp"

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
  const File file(std::fopen(path.c_str(), "rb"));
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
  const std::string draft = fmt::format("{}.{}.part", path.string(), getpid());
  const File file(std::fopen(draft.c_str(), "wb"));
  if (file && write_through(file.get(), parts) && fsync(fileno(file.get())) == 0 &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return;
  }
  const std::string cause = std::strerror(errno);
  std::remove(draft.c_str());
  fail("cannot write {}: {}", path.string(), cause);
}

void write_standard_output(std::string_view text) {
  if (!write_through(stdout, {text})) fail("cannot print the result: {}", std::strerror(errno));
}

}  // namespace muntin::cli
