#include "import/onnx/importer.hpp"

#include <ranges>

#include "core/nibbles.hpp"
#include "import/booleans.hpp"
#include "import/onnx/microsoft/operators.hpp"
#include "import/onnx/node_order.hpp"
#include "ops/quantization.hpp"
#include "ops/reshape.hpp"

namespace muntin::onnx {
namespace {

graph::Origin origin_in(const Scope& scope, const NodeMessage& node) {
  return origin_of(node.type, scope.frame().prefix + std::string(name_of(node)));
}

/// Turns quantized values and zero points of a 4-bit type into bytes; see `ops::stored_bits`.
void take_nibbles(Entities& inputs, Call& call) {
  if (inputs.empty() || !std::holds_alternative<Nibbles>(inputs[0])) return;
  const auto widened = [&](const Nibbles& values) {
    return call.builder.add_constant(unpack_nibbles(values.bytes, values.shape));
  };
  const Nibbles values = std::get<Nibbles>(inputs[0]);
  Shape shape = values.shape;
  const bool rows_are_bytes = shape.rank() > 0 && shape[-1] > 0 && shape[-1] % 2 == 0;
  if (rows_are_bytes) shape[-1] /= 2;
  inputs[0] = rows_are_bytes ? ops::reshape(call.builder.add_constant(values.bytes), shape)
                             : widened(values);
  call.attributes.set({ops::stored_bits, Index{rows_are_bytes ? 4 : 8}});
  const std::size_t zero_points = call.type == "DequantizeLinear" ? 2 : 3;
  if (inputs.size() > zero_points) {
    const auto* zeros = std::get_if<Nibbles>(&inputs[zero_points]);
    require(zeros != nullptr, "the zero points must have the values' type");
    inputs[zero_points] = widened(*zeros);
  }
}

}  // namespace

const StructuralRow* find_structural_row(std::string_view type) {
  for (const std::span rows : {control_flow_rows(), sequence_rows()}) {
    const auto row = std::ranges::find(rows, type, &StructuralRow::type);
    if (row != rows.end()) return &*row;
  }
  return nullptr;
}

Tensor Importer::counted(const Tensor& weights) {
  summary_.weight_bytes += weights.info().bytes();
  return with_valid_booleans(weights);
}

Entity Importer::initializer(const TensorMessage& message, graph::Builder& builder) {
  const std::optional<Nibbles> nibbles = tensors_.read_nibbles(message);
  if (!nibbles) return builder.add_constant(counted(tensors_.read(message)));
  counted(nibbles->bytes);
  return *nibbles;
}

Entity Importer::initializer(const SparseMessage& message, graph::Builder& builder) {
  return builder.add_constant(counted(tensors_.read(message)));
}

/// Of two with one name the last counts, as in ONNX Runtime.
void Importer::add_initializers(const GraphMessage& graph, Scope& scope,
                                std::unordered_set<std::string_view> skipped) {
  const auto add = [&](std::string_view name, const auto& message) {
    if (!skipped.insert(name).second || !scope.is_used(name)) return;
    at_tensor("initializer", name, [&] {
      scope.define(name, initializer(message, scope.builder()));
      check_tensor_count(scope.builder());
    });
  };
  for (const Encoded encoded : std::views::reverse(graph.sparse_initializers)) {
    const SparseMessage message = parse_sparse(encoded);
    add(message.values.name, message);
  }
  for (const Encoded encoded : std::views::reverse(graph.initializers)) {
    const TensorMessage message = parse_tensor(encoded);
    add(message.name, message);
  }
}

Attribute::Value Importer::value_of(const AttributeMessage& attribute) {
  expansion_.add(attribute.size);
  switch (attribute.kind) {
    case AttributeMessage::Float: return attribute.real;
    case AttributeMessage::Int: return attribute.integer;
    case AttributeMessage::String: return std::string(attribute.bytes);
    case AttributeMessage::Tensor: return counted(tensors_.read(parse_tensor(attribute.bytes)));
    case AttributeMessage::Sparse: return counted(tensors_.read(parse_sparse(attribute.bytes)));
    case AttributeMessage::Floats: return attribute.reals;
    case AttributeMessage::Ints: return attribute.integers;
    case AttributeMessage::Strings: return join(attribute.strings, ",");
    default:
      fail(ErrorCode::Unsupported, "the attribute \"{}\" is of a kind that is not supported",
           attribute.name);
  }
}

ops::Attributes Importer::attributes_of(const NodeMessage& node, const Scope& scope) {
  std::vector<Attribute> attributes;
  for (const auto& [name, attribute] : scope.attributes_of(node)) {
    if (attribute->graph && find_structural_row(node.type) != nullptr) continue;
    attributes.emplace_back(std::string(name), value_of(*attribute));
  }
  return ops::Attributes(std::move(attributes));
}

Entities Importer::add_operator(const NodeMessage& node, Scope& scope) {
  Entities inputs = scope.inputs_of(node);
  if (node.type == "Identity" && inputs.size() == 1 && inputs[0].index() != 0) return inputs;
  Call call{{scope.builder(), {}, attributes_of(node, scope)},
            node.type,
            scope.frame().opset,
            static_cast<int>(node.outputs.size())};
  if (node.type == "DequantizeLinear" || node.type == "GatherBlockQuantized")
    take_nibbles(inputs, call);
  std::ranges::transform(inputs, std::back_inserter(call.inputs), as_tensor);
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    if (node.outputs[i].empty()) continue;
    call.outputs = i + 1;
    if (scope.is_used(node.outputs[i])) call.used_outputs = i + 1;
  }
  const ops::ValueList results =
      node.domain == microsoft::domain ? microsoft::import_node(call) : import_node(call);
  return {results.begin(), results.end()};
}

std::vector<const NodeMessage*> Importer::add_nodes(const GraphMessage& graph, Scope& scope) {
  std::vector<const NodeMessage*> nodes = in_dependency_order(graph.nodes);
  for (const NodeMessage* node : nodes) {
    try {
      add_node(*node, scope);
    } catch (const Error& error) {
      faults_.emplace(node, error.what());
      throw;
    }
  }
  return nodes;
}

Entities Importer::add_body(const GraphMessage& body, Scope& scope) {
  add_initializers(body, scope);
  add_nodes(body, scope);
  Entities outputs;
  for (const ValueMessage& output : body.outputs) {
    outputs.push_back(scope.find(output.name));
    require(outputs.back().index() != 0 || as_tensor(outputs.back()),
            "the output \"{}\" is an input that is left out", output.name);
  }
  return outputs;
}

Entities Importer::add_call(const NodeMessage& node, const FunctionMessage& function,
                            Scope& caller) {
  const GraphMessage& body = function.body;
  require(node.inputs.size() <= body.inputs.size() && node.outputs.size() <= body.outputs.size(),
          "it has {} inputs and {} outputs, but the function has only {} and {}",
          node.inputs.size(), node.outputs.size(), body.inputs.size(), body.outputs.size());
  Scope::Frame frame{function.opset.value_or(*model_.opset), origin_in(caller, node).name + "/"};
  for (const auto& [name, attribute] : caller.attributes_of(node)) {
    if (attribute->graph) fail(ErrorCode::Unsupported, "a function cannot be given a graph");
    frame.attributes.emplace(name, attribute);
  }
  for (const AttributeMessage& fallback : function.defaults) {
    frame.attributes.emplace(fallback.name, &fallback);
  }
  Scope scope(body, frame, caller.builder());
  Entities inputs = caller.inputs_of(node);
  inputs.resize(body.inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) scope.define(body.inputs[i].name, inputs[i]);
  return add_body(body, scope);
}

void Importer::add_node(const NodeMessage& node, Scope& scope) {
  const graph::Origin origin = origin_in(scope, node);
  const FunctionMessage* function = model_.function_for(node);
  const StructuralRow* row = find_structural_row(node.type);
  if (function == nullptr) ++summary_.operators[origin.type];
  scope.builder().set_origin(origin);
  graph::at_node(origin, [&] {
    const Entities results = function != nullptr ? add_call(node, *function, scope)
                             : row != nullptr    ? row->import(*this, node, scope)
                                                 : add_operator(node, scope);
    check_tensor_count(scope.builder());
    for (std::size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
      if (!node.outputs[i].empty()) scope.define(node.outputs[i], results[i]);
    }
  });
}

}  // namespace muntin::onnx
