#pragma once

/// @file
/// NumPy's .npz format: a ZIP archive of .npy files.

#include <string>
#include <vector>

namespace muntin::cli {

std::vector<std::string> npz_names(const std::string& path);

/// The .npy file of the array with this name.
std::string read_npz(const std::string& path, const std::string& name);

}  // namespace muntin::cli
