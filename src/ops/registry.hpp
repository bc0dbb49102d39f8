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

  Emitter& emitter;
  Values inputs;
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
  Values (*define)(Call& call);
};

using Definitions = std::span<const Definition>;

/// One list per family.
Definitions arithmetic_definitions();
Definitions cast_definitions();
Definitions comparison_definitions();
Definitions concat_definitions();
Definitions convolution_definitions();
Definitions cumulative_definitions();
Definitions detection_definitions();
Definitions einsum_definitions();
Definitions function_definitions();
Definitions gather_definitions();
Definitions generator_definitions();
Definitions integer_product_definitions();
Definitions linear_attention_definitions();
Definitions logic_definitions();
Definitions matmul_definitions();
Definitions matrix_definitions();
Definitions normalization_definitions();
Definitions pad_definitions();
Definitions patch_definitions();
Definitions pooling_definitions();
Definitions quantization_definitions();
Definitions rearrangement_definitions();
Definitions recurrent_definitions();
Definitions reduction_definitions();
Definitions reshape_definitions();
Definitions resize_definitions();
Definitions sampling_definitions();
Definitions scatter_definitions();
Definitions selection_definitions();
Definitions softmax_definitions();
Definitions transformer_definitions();
Definitions unary_definitions();

/// Null if there is none of this name.
const Definition* find_definition(std::string_view name);

/// Checks a call against its definition, and adds the nodes.
Values define(std::string_view name, Call& call);
/// The same for one result, in the graph of the first input.
Value call(std::string_view name, const Values& inputs, std::vector<Attribute> attributes = {});

}  // namespace muntin::ops
