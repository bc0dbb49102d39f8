#pragma once

#include "graph/builder.hpp"
#include "ops/quantization.hpp"

/// @file
/// The parts of `fuse_quantized`. Each looks at nodes that are in the builder already, and those
/// that return a value return a default one if they do not apply.

namespace muntin::graph {

/// The node that computes a value, if it is an Op.
template <class Op>
struct Producer {
  Producer(Builder& graph, ops::Value value) {
    const Node* node = graph.producer(value);
    if (node == nullptr || !(op = std::dynamic_pointer_cast<const Op>(node->op))) return;
    inputs = graph.inputs_of(*node);
    origin = node->origin;
  }

  explicit operator bool() const { return op != nullptr; }
  ops::Value operator[](std::size_t input) const {
    return input < inputs.size() ? inputs[input] : ops::Value();
  }

  std::shared_ptr<const Op> op;
  ops::ValueList inputs;
  OriginPtr origin;
};

/// The encoding that is wanted of a result, and the quantized values that it is clamped to.
struct Wanted {
  ops::Encoding encoding;
  std::int32_t min;
  std::int32_t max;
};

/// The elements of an F32 constant, or of constant quantized values that wait to be dequantized.
std::optional<Tensor> real_constant(Builder& graph, ops::Value value);

/// The quantized values of `real`, by a table, if it is a function of each of one tensor's
/// quantized values.
ops::Value as_lookup(Builder& graph, ops::Value real, const ops::Encoding& encoding);
/// `quantized`, within the clamp.
ops::Value clamped(ops::Value quantized, const Wanted& wanted);

/// The quantized values of `real`, if it is a GEMM of quantized data by quantized weights, perhaps
/// with a bias.
ops::Value as_integer_gemm(Builder& graph, ops::Value real, const Wanted& wanted);

}  // namespace muntin::graph
