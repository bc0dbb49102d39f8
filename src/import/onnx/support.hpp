#pragma once

#include <string>
#include <unordered_map>
#include "import/bounds.hpp"
#include "import/onnx/messages.hpp"

namespace muntin::onnx {

/// Why nodes cannot run.
using Faults = std::unordered_map<const NodeMessage*, std::string>;

/// Throws unless the graph, its subgraphs and the functions that they call hold only supported
/// operators, and inlining those functions stays within the limits. It adds to `expansion` all that
/// inlining walks through, but for the values of attributes.
void check_support(const ModelMessage& model, const GraphMessage& graph, Expansion& expansion,
                   Faults& faults);

}  // namespace muntin::onnx
