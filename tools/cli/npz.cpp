#include "npz.hpp"

#include <minizip/unzip.h>

#include <array>
#include <memory>

#include "errors.hpp"

namespace muntin::cli {
namespace {

constexpr std::string_view npy_ending = ".npy";

std::unique_ptr<void, int (*)(unzFile)> open_archive(const std::string& path) {
  unzFile archive = unzOpen64(path.c_str());
  if (archive == nullptr) fail("cannot read {} as a .npz file", path);
  return {archive, unzClose};
}

}  // namespace

std::vector<std::string> npz_names(const std::string& path) {
  const auto archive = open_archive(path);
  std::vector<std::string> names;
  for (int status = unzGoToFirstFile(archive.get()); status == UNZ_OK;
       status = unzGoToNextFile(archive.get())) {
    std::array<char, 4096> buffer{};
    unzGetCurrentFileInfo64(archive.get(), nullptr, buffer.data(), buffer.size() - 1, nullptr, 0,
                            nullptr, 0);
    const std::string_view file = buffer.data();
    if (!file.ends_with(npy_ending)) fail("{} holds \"{}\", which is no array", path, file);
    names.emplace_back(file.substr(0, file.size() - npy_ending.size()));
  }
  return names;
}

std::string read_npz(const std::string& path, const std::string& name) {
  const auto archive = open_archive(path);
  const std::string file = name + std::string(npy_ending);
  int count = unzLocateFile(archive.get(), file.c_str(), 1) == UNZ_OK
                  ? unzOpenCurrentFile(archive.get())
                  : -1;
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (count >= 0 && (count = unzReadCurrentFile(archive.get(), block.data(), block.size())) > 0)
    bytes.append(block.data(), count);
  if (count < 0 || unzCloseCurrentFile(archive.get()) != UNZ_OK)
    fail("the array \"{}\" in {} is corrupt", name, path);
  return bytes;
}

}  // namespace muntin::cli
