#pragma once

#include "graph/graph.hpp"

namespace muntin::onnx {

/// PyTorch exports atan2(y, x) by way of y / x, so it gives NaN and not 0 where both are 0. Speech
/// models take the phase of a spectrum so. ONNX Runtime's transform leaves rounding errors in
/// silent bins, which spare it the NaN, and a more exact one does not. This has such a formula give
/// 0.
graph::Graph with_atan2_of_zeros(const graph::Graph& graph);

}  // namespace muntin::onnx
