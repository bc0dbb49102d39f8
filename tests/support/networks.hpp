#pragma once

#include "muntin/graph_builder.hpp"

namespace muntin::test {

/// From "image", F32 Nx3xHxW with even H and W, to "scores", Nx10. It has a node for nearly every
/// kernel of the engine. All weights are multiplied by `weight_scale`.
Model image_network(const Shape& input, float weight_scale = 1);

/// An ONNX file: "y" = Relu("x" · weights), from F32 Nx16 to Nx16.
std::vector<std::byte> dense_layer_file();

}  // namespace muntin::test
