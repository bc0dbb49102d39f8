#pragma once

#include <string_view>

#include "graph/builder.hpp"

/// @file
/// What both importers do to keep time and memory in proportion to a file's size.

namespace muntin {

/// Adds up a file's parts at every use. A function's body, or a name that many tables point to, is
/// stored once and costs each time.
class Expansion {
 public:
  explicit Expansion(std::size_t file_bytes) : bytes_(-static_cast<Index>(file_bytes)) {}

  /// One name, list or message. Throws Unsupported beyond `max_expansion`.
  void add(std::size_t bytes);

 private:
  Index bytes_;
};

/// Throws Unsupported beyond `max_tensors`.
void check_tensor_count(const graph::Builder& builder);

/// Each node that is made from the file's gets a copy, so long names are shortened.
graph::Origin origin_of(std::string_view type, std::string_view name);

}  // namespace muntin
