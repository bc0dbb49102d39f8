#pragma once

#include <limits>
#include <span>
#include <string_view>

#include "ops/attributes.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// A request for an operator by name, from an importer or the graph builder.
struct Call {
  /// An input, or a default Value if it is left out.
  Value operator[](int input) const { return input < std::ssize(inputs) ? inputs[input] : Value(); }

  NodeBuilder& builder;
  ValueList inputs;
  Attributes attributes;
  /// How many results the caller wants.
  int outputs = 1;
};

/// An operator that can be asked for by name. Names, inputs and attributes are those of ONNX's
/// latest opset. It adds one node, or several if it is a composition.
struct Definition {
  static constexpr int any = std::numeric_limits<int>::max();

  std::string_view name;
  int required_inputs;
  int most_inputs;
  ValueList (*define)(Call& call);
};

using DefinitionTable = std::span<const Definition>;

/// One list per family.
DefinitionTable arithmetic_definitions();
DefinitionTable cast_definitions();
DefinitionTable comparison_definitions();
DefinitionTable concat_definitions();
DefinitionTable convolution_definitions();
DefinitionTable cumulative_definitions();
DefinitionTable detection_definitions();
DefinitionTable einsum_definitions();
DefinitionTable fourier_definitions();
DefinitionTable function_definitions();
DefinitionTable gather_definitions();
DefinitionTable generator_definitions();
DefinitionTable integer_layer_definitions();
DefinitionTable linear_attention_definitions();
DefinitionTable logic_definitions();
DefinitionTable matmul_definitions();
DefinitionTable matrix_definitions();
DefinitionTable normalization_definitions();
DefinitionTable pad_definitions();
DefinitionTable patch_definitions();
DefinitionTable pooling_definitions();
DefinitionTable quantization_definitions();
DefinitionTable random_definitions();
DefinitionTable rearrangement_definitions();
DefinitionTable recurrent_definitions();
DefinitionTable reduction_definitions();
DefinitionTable reshape_definitions();
DefinitionTable resize_definitions();
DefinitionTable sampling_definitions();
DefinitionTable scatter_definitions();
DefinitionTable selection_definitions();
DefinitionTable softmax_definitions();
DefinitionTable transformer_definitions();
DefinitionTable unary_definitions();
DefinitionTable window_definitions();

/// Null if there is none of this name.
const Definition* find_definition(std::string_view name);

/// Checks a call against its definition, and adds the nodes.
ValueList define(std::string_view name, Call& call);
/// The same for one result, in the graph of the first input.
Value call(std::string_view name, const ValueList& inputs, std::vector<Attribute> attributes = {});

}  // namespace muntin::ops
