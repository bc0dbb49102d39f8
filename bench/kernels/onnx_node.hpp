#pragma once

#include <string>
#include <vector>

#include "muntin/tensor.hpp"

namespace muntin::bench {

/// An ONNX model of one node, from the input "x" and the initializers to the output "y". Tensors
/// are dense, and stored as F32, U8 or S32.
struct OnnxNode {
  std::string op;
  ConstTensorView input;
  std::vector<ConstTensorView> initializers;
  ConstTensorView output;

  /// The bytes of the model's file.
  std::string serialize() const;
};

}  // namespace muntin::bench
