#include "import/onnx/import.hpp"

#include "core/limits.hpp"
#include "graph/sizes.hpp"
#include "import/chosen_outputs.hpp"
#include "import/onnx/atan2.hpp"
#include "import/onnx/importer.hpp"

namespace muntin::onnx {
namespace {

/// Those that are the graph's own keep what it declares about them.
std::vector<ValueMessage> chosen_outputs(const GraphMessage& graph,
                                         const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, ValueMessage> tensors;
  const auto add = [&](std::string_view name) { tensors.emplace(name, ValueMessage{name}); };
  for (const ValueMessage& output : graph.outputs) tensors.emplace(output.name, output);
  for (const ValueMessage& input : graph.inputs) add(input.name);
  std::ranges::for_each(initializer_names(graph), add);
  for (const NodeMessage& node : graph.nodes) std::ranges::for_each(node.outputs, add);
  check_outputs(names, tensors);
  std::vector<ValueMessage> outputs;
  outputs.reserve(names.size());
  for (const std::string& name : names) outputs.push_back(tensors.at(name));
  return outputs;
}

ModelSummary::Node summary_of(const NodeMessage& node) {
  ModelSummary::Node summary{std::string(name_of(node)), std::string(node.type)};
  const auto append = [](const auto& names, std::vector<std::string>& list) {
    for (const std::string_view name : names) {
      if (!name.empty()) list.emplace_back(name);
    }
  };
  append(node.inputs, summary.inputs);
  append(node.captures, summary.inputs);
  append(node.outputs, summary.outputs);
  return summary;
}

TensorSpec input_spec(const ValueMessage& input) {
  if (!input.is_tensor) fail(ErrorCode::Unsupported, "only tensors are supported");
  TensorSpec spec{std::string(input.name), data_type(input.type)};
  if (input.shape) spec.shape = Shape(*input.shape);
  spec.size_names.assign(input.size_names.begin(), input.size_names.end());
  return spec;
}

/// Only the name, if Muntin has no such tensors.
TensorSpec declared_spec(const ValueMessage& value) {
  TensorSpec spec{std::string(value.name)};
  std::ignore = status_of([&] { spec = input_spec(value); });
  return spec;
}

/// What was inferred is certain; what the file declares only fills in.
TensorSpec output_spec(const ValueMessage& output, graph::Builder& builder, ops::Value value) {
  const ops::PartialInfo inferred = value.partial_info();
  TensorSpec spec{std::string(output.name), inferred.type, inferred.shape};
  if (!inferred.is_static() && output.shape &&
      inferred.rank().value_or(std::ssize(*output.shape)) == std::ssize(*output.shape)) {
    spec.shape = Shape(*output.shape);
    spec.size_names.assign(output.size_names.begin(), output.size_names.end());
  }
  const Shape fixed = graph::fixed_sizes(builder, value).value_or(Shape());
  for (int axis = 0; axis < fixed.rank(); ++axis) {
    if (fixed[axis] != Shape::dynamic) (*spec.shape)[axis] = fixed[axis];
  }
  return spec;
}

std::unordered_set<std::string_view> stored_names(const GraphMessage& graph) {
  const std::vector names = initializer_names(graph);
  return {names.begin(), names.end()};
}

void add_inputs(const GraphMessage& graph, const std::set<std::string>& overridden, Scope& scope,
                graph::Network& network) {
  const std::unordered_set stored = stored_names(graph);
  for (const ValueMessage& input : graph.inputs) {
    if (stored.contains(input.name) && !overridden.contains(std::string(input.name))) {
      const TensorSpec spec = declared_spec(input);
      if (overridden.empty() && spec.type != DataType::Unknown)
        network.optional_inputs.push_back(spec);
      continue;
    }
    check_limit(std::ssize(network.inputs) + 1, max_operands, "inputs");
    at_tensor("input", input.name, [&] {
      const TensorSpec& spec = network.inputs.emplace_back(input_spec(input));
      scope.define(input.name, scope.builder().add_input({spec.type, spec.shape}));
    });
  }
}

void add_outputs(const GraphMessage& graph, Scope& scope, graph::Network& network) {
  for (const ValueMessage& output : graph.outputs) {
    at_tensor("output", output.name, [&] {
      const auto* value = std::get_if<ops::Value>(&scope.find(output.name));
      if (value == nullptr || !*value) fail(ErrorCode::Unsupported, "only tensors are supported");
      scope.builder().add_output(*value);
      network.outputs.push_back(output_spec(output, scope.builder(), *value));
    });
  }
}

ModelSummary header_of(const ModelMessage& model, const GraphMessage& graph) {
  ModelSummary summary{.format = text("ONNX, opset {}", model.opset.value_or(0))};
  for (const auto& [key, value] : model.metadata) summary.metadata.emplace(key, value);
  summary.header = model.header;
  if (!graph.name.empty()) summary.header["graph_name"] = graph.name;
  if (!graph.doc_string.empty()) summary.header["graph_doc_string"] = graph.doc_string;
  return summary;
}

RefusedModel::Contents contents_of(const ModelMessage& model, const GraphMessage& graph,
                                   const Faults& faults) {
  RefusedModel::Contents contents{.summary = header_of(model, graph)};
  const std::unordered_set stored = stored_names(graph);
  for (const ValueMessage& input : graph.inputs) {
    if (!stored.contains(input.name)) contents.inputs.push_back(declared_spec(input));
  }
  std::ranges::transform(graph.outputs, std::back_inserter(contents.outputs), declared_spec);
  ModelSummary& summary = contents.summary;
  for (const Encoded initializer : graph.initializers)
    summary.weight_bytes += std::ssize(initializer);
  for (const NodeMessage& node : graph.nodes) {
    if (faults.contains(&node)) contents.faults.emplace(summary.nodes.size(), faults.at(&node));
    ++summary.operators[summary.nodes.emplace_back(summary_of(node)).operation];
  }
  return contents;
}

}  // namespace

graph::Network import_model(ModelFiles& files, const std::filesystem::path& path,
                            const LoadOptions& options, const std::set<std::string>& overridden) {
  const ModelMessage model = parse_model(files.main.bytes());
  if (!model.graph) fail(ErrorCode::InvalidModel, "not an ONNX or TFLite model: it holds no graph");
  GraphMessage graph = parse_graph(*model.graph);
  Expansion expansion(files.main.bytes().size());
  Faults faults;
  try {
    check_support(model, graph, expansion, faults);
    if (!model.opset) {
      fail(ErrorCode::InvalidModel,
           "the model names no version of ONNX's operators (opset_import)");
    }
    if (!options.outputs.empty()) graph.outputs = chosen_outputs(graph, options.outputs);
    if (graph.outputs.empty()) fail(ErrorCode::InvalidModel, "the model has no outputs");

    graph::Network network{.summary = header_of(model, graph)};
    graph::Builder builder;
    const Scope::Frame frame{*model.opset};
    Scope scope(graph, frame, builder);
    Importer importer({files, path, options}, model, expansion, network.summary, faults);
    importer.add_initializers(graph, scope, {overridden.begin(), overridden.end()});
    add_inputs(graph, overridden, scope, network);
    for (const NodeMessage* node : importer.add_nodes(graph, scope)) {
      network.summary.nodes.push_back(summary_of(*node));
    }
    add_outputs(graph, scope, network);
    builder.complete(network);
    if (network.summary.operators.contains("Atan"))
      network.graph = with_atan2_of_zeros(network.graph);
    return network;
  } catch (const Error& error) {
    const auto is_at_fault = [&](const NodeMessage& node) { return faults.contains(&node); };
    if (std::ranges::none_of(graph.nodes, is_at_fault)) throw;
    throw RefusedModel(error, contents_of(model, graph, faults));
  }
}

}  // namespace muntin::onnx
