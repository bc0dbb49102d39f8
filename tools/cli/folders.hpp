#pragma once

#include <filesystem>
#include <vector>

namespace muntin::cli {

/// The files in and below a folder that are named as pictures are, sorted, without hidden ones and
/// links to folders. A folder that cannot be listed is among them, so that reading it tells why.
std::vector<std::filesystem::path> pictures_in(const std::filesystem::path& folder);

/// With its parents, unless it exists.
void make_folder(const std::filesystem::path& folder);

}  // namespace muntin::cli
