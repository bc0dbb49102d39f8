#include "folders.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include "errors.hpp"
#include "text.hpp"

namespace muntin::cli {
namespace {

namespace fs = std::filesystem;

bool is_named_as_picture(const fs::path& path) {
  // With kinds that cannot be decoded, so that those are reported and not passed over.
  constexpr std::array endings{".jpg", ".jpeg", ".png",  ".bmp",  ".gif",
                               ".tif", ".tiff", ".webp", ".heic", ".avif"};
  return std::ranges::count(endings, lower_case(path.extension().string())) > 0;
}

/// Returns whether the folder could be listed to its end.
bool add_pictures(const fs::path& folder, std::vector<fs::path>& pictures) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().native().starts_with('.')) continue;
    std::error_code ignored;
    const bool is_folder = fs::is_directory(entry->symlink_status(ignored));
    if (is_folder ? !add_pictures(*entry, pictures) : is_named_as_picture(*entry)) {
      pictures.push_back(*entry);
    }
  }
  return !error;
}

}  // namespace

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<fs::path> pictures;
  if (!add_pictures(folder, pictures)) pictures.push_back(folder);
  std::ranges::sort(pictures);
  return pictures;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder.string(), error.message());
}

}  // namespace muntin::cli
