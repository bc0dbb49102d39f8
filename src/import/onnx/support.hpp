#pragma once

#include "import/onnx/messages.hpp"

namespace muntin::onnx {

/// Throws unless the graph, its branches and the functions that they call hold only supported
/// operators, and inlining those functions comes to an end.
void check_support(const ModelMessage& model, const GraphMessage& graph);

}  // namespace muntin::onnx
