#pragma once

#include <vector>

#include "import/onnx/messages.hpp"

namespace muntin::onnx {

/// The nodes, each after those that it reads. ONNX asks for that order, but not every file has it;
/// one that does keeps its own. Throws InvalidModel on a cycle.
std::vector<const NodeMessage*> in_dependency_order(const std::vector<NodeMessage>& nodes);

}  // namespace muntin::onnx
