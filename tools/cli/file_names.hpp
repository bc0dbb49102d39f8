#pragma once

#include <string>
#include <vector>

#include "muntin/model.hpp"

namespace muntin::cli {

/// A file name, without an extension, for each tensor. They are safe in a shell, stay inside their
/// folder, and differ even where case does not count. A name that already is all this is kept.
std::vector<std::string> file_names_for(const std::vector<TensorSpec>& tensors);

}  // namespace muntin::cli
