#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "core/error.hpp"

namespace muntin {

/// A mistake in `LoadOptions`, which is the caller's and not the file's.
class WrongOptions : public Error {
 public:
  explicit WrongOptions(const std::string& message) : Error(ErrorCode::InvalidArgument, message) {}
};

/// Throws unless the `wanted` names differ, and the model has each among its `tensors`.
template <class Names>
void check_outputs(const std::vector<std::string>& wanted, const Names& tensors) {
  std::unordered_set<std::string_view> seen;
  for (const std::string& name : wanted) {
    if (name.empty() || !tensors.contains(name)) {
      throw WrongOptions(text("the model's main graph has no tensor \"{}\"", name));
    }
    if (!seen.insert(name).second) {
      throw WrongOptions(text("the tensor \"{}\" is asked for twice", name));
    }
  }
}

}  // namespace muntin
