#pragma once

#include <map>
#include <string>

#include "platform/file_bytes.hpp"

namespace muntin {

/// The files that a model's constants lie in.
struct ModelFiles {
  FileBytes main{};
  /// Those of external weights, by the names that the main one has for them.
  std::map<std::string, FileBytes, std::less<>> data{};
};

}  // namespace muntin
