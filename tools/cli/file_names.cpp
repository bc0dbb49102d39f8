#include "file_names.hpp"

#include <set>

#include "text.hpp"

namespace muntin::cli {
namespace {

std::string made_safe(const std::string& name) {
  constexpr std::size_t longest = 128;  // Leaves room for suffixes in the usual 255 bytes.
  std::string safe = name.empty() ? "output" : name.substr(0, longest);
  for (char& character : safe) {
    const bool is_inner_mark = &character != safe.data() && (character == '.' || character == '-');
    if (!std::isalnum(static_cast<unsigned char>(character)) && !is_inner_mark) character = '_';
  }
  return safe;
}

}  // namespace

std::vector<std::string> file_names_for(const std::vector<TensorSpec>& tensors) {
  std::vector<std::string> files(tensors.size());
  std::set<std::string> taken;
  const auto claim = [&](std::size_t tensor, const std::string& file) {
    if (files[tensor].empty() && taken.insert(lower_case(file)).second) files[tensor] = file;
  };

  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (made_safe(tensors[i].name) == tensors[i].name) claim(i, tensors[i].name);
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::string safe = made_safe(tensors[i].name);
    claim(i, safe);
    for (int copy = 2; files[i].empty(); ++copy) claim(i, safe + '-' + std::to_string(copy));
  }
  return files;
}

}  // namespace muntin::cli
