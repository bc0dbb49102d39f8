#pragma once

#include "import/bounds.hpp"
#include "import/tflite/schema.hpp"

namespace muntin::tflite {

/// Throws Unsupported if a subgraph is beyond the limits, or if it brings the `expansion` beyond
/// them. Many tables may point to one long name or list, and many nodes to one subgraph.
void check_extent(const file::Model& model, const file::Graph& graph, Expansion& expansion);

}  // namespace muntin::tflite
