#pragma once

#include <string_view>

#include "ops/registry.hpp"

namespace muntin::onnx {

inline constexpr Index oldest_opset = 1;

/// A node of the default domain, as the file has it.
struct Call : ops::Call {
  std::string_view type;
  Index opset = 0;
  /// How many outputs the node lists. `outputs` goes only up to the last one that has a name.
  int listed_outputs = 0;
  /// How many outputs there are up to the last one that something reads.
  int used_outputs = 0;
};

bool is_supported(std::string_view type);

/// Adds the nodes for a supported operator, whichever opset's form it has.
ops::ValueList import_node(Call& call);

}  // namespace muntin::onnx
