#pragma once

#include "import/bounds.hpp"
#include "import/onnx/messages.hpp"

namespace muntin::onnx {

/// Throws unless the graph, its branches and the functions that they call hold only supported
/// operators, and inlining those functions stays within the limits. It adds to `expansion` all that
/// inlining walks through, but for the values of attributes.
void check_support(const ModelMessage& model, const GraphMessage& graph, Expansion& expansion);

}  // namespace muntin::onnx
