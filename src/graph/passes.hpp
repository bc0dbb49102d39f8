#pragma once

#include "graph/graph.hpp"
#include "graph/loop.hpp"

/// @file
/// Passes build a new graph with the same inputs and outputs, in time linear in its size. They
/// hold for any input shapes that the graph accepts.

namespace muntin::graph {

/// Has F16 and BF16 nodes compute in F32, with no rounding between them but where the model casts.
/// Large weights of GEMMs, and whatever is only moved, stay in 16 bits.
Graph widen_floats(const Graph& graph);
/// Whether that would change anything.
bool has_16_bit_floats(const Graph& graph);

/// Turns activations that exporters spell out into single nodes.
Graph recognise_activations(const Graph& graph);

/// The same for LayerNorm and RMSNorm along the last axis.
Graph recognise_norms(const Graph& graph);

/// The same for attention: two matmuls around a softmax, with their scales and masks.
Graph recognise_attention(const Graph& graph);

/// Moves transposes towards the outputs until they cancel or meet a node that cannot do without
/// them. Since each convolution arrives between two, this leaves image networks channels-last.
Graph propagate_layout(const Graph& graph);

/// Makes a LayerNorm of an instance normalisation that the layout has left channels-first.
Graph recognise_instance_norms(const Graph& graph);

/// Turns float operators between a Dequantize and a Quantize into integer ones.
Graph fuse_quantized(const Graph& graph);

/// Turns a matmul of floats by a large matrix of quantized weights into a `BlockMatMul`.
Graph keep_weights_packed(const Graph& graph);

/// Computes the weights that are left to dequantize.
Graph dequantize_weights(const Graph& graph);

/// Moves zero padding into the convolution or average pooling that follows it.
Graph fuse_padding(const Graph& graph);

/// Moves scales, shifts, residuals and activations into the GEMM before them.
Graph fuse_epilogues(const Graph& graph);

/// Makes one convolution of narrow, pointwise ones that read the same image, as a detector's heads
/// do.
Graph merge_siblings(const Graph& graph);

/// Gives a constant target to each Reshape that only takes over some of its input's sizes. That
/// spares every plan the nodes that computed it.
Graph fold_reshape_targets(const Graph& graph);

/// Gives the quantized values between integer operators this type, U8 or S8, wherever that takes no
/// further node. The numbers that they stand for stay the same.
Graph flip_signs(Graph graph, DataType type);

/// What a graph is optimised for.
struct Target {
  /// Whether matmuls of floats run in 8 bits, and how many weights or data share a scale.
  enum class Int8 : std::uint8_t {
    No,
    ByRow,
    /// Slower for many rows, but the outliers of a language model then spoil only their neighbours.
    ByBlock,
  };

  auto operator<=>(const Target&) const = default;

  /// Whether quantized weights may stay so beside float data. Only the CPU has kernels for that.
  bool keeps_weights_packed = true;
  Int8 int8 = Int8::No;
};

/// Rounds the weights of large matmuls to 8 bits, and has each run do the same to their data.
Graph quantize_matmuls(const Graph& graph, Target::Int8 method);

/// All passes, on the graph and on the bodies of its loops.
Graph optimise(const Graph& graph, const Target& target = {});

}  // namespace muntin::graph
