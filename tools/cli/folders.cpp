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
  return std::ranges::count(endings, lower_case(path.extension())) > 0;
}

}  // namespace

std::vector<fs::path> pictures_in(const fs::path& folder) {
  std::vector<fs::path> pictures;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (is_named_as_picture(*entry) && !entry->is_directory()) {
      pictures.push_back(*entry);
    }
  }
  std::ranges::sort(pictures);
  return pictures;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder.string(), error.message());
}

}  // namespace muntin::cli
