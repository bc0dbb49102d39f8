#include "import/onnx/import.hpp"

#include <algorithm>
#include <ranges>

#include "core/limits.hpp"
#include "graph/builder.hpp"
#include "import/booleans.hpp"
#include "import/bounds.hpp"
#include "import/chosen_outputs.hpp"
#include "import/onnx/microsoft.hpp"
#include "import/onnx/node_order.hpp"
#include "import/onnx/opsets.hpp"
#include "import/onnx/scope.hpp"
#include "import/onnx/support.hpp"
#include "import/onnx/tensor_reader.hpp"
#include "ops/choice.hpp"

namespace muntin::onnx {
namespace {

/// Runs `action`, and names a tensor in any error.
template <class Action>
decltype(auto) at_tensor(std::string_view role, std::string_view name, const Action& action) {
  return in_context([&] { return text("{} \"{}\"", role, name); }, action);
}

const GraphMessage& branch_of(const NodeMessage& node, bool truth) {
  const std::string_view name = truth ? "then_branch" : "else_branch";
  const auto found = std::ranges::find(node.attributes, name, &AttributeMessage::name);
  if (found == node.attributes.end() || !found->graph) {
    fail(ErrorCode::InvalidModel, "the attribute \"{}\" must be a graph", name);
  }
  if (found->graph->outputs.size() != node.outputs.size()) {
    fail(ErrorCode::InvalidModel, "it has {} outputs, but its {} has {}", node.outputs.size(), name,
         found->graph->outputs.size());
  }
  return *found->graph;
}

/// Those that are the graph's own keep what it declares about them.
std::vector<ValueMessage> chosen_outputs(const GraphMessage& graph,
                                         const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, ValueMessage> tensors;
  const auto add = [&](std::string_view name) { tensors.emplace(name, ValueMessage{name}); };
  for (const ValueMessage& output : graph.outputs) tensors.emplace(output.name, output);
  for (const ValueMessage& input : graph.inputs) add(input.name);
  for (const Encoded initializer : graph.initializers) add(parse_tensor(initializer).name);
  for (const NodeMessage& node : graph.nodes) std::ranges::for_each(node.outputs, add);
  check_outputs(names, tensors);
  std::vector<ValueMessage> outputs;
  outputs.reserve(names.size());
  for (const std::string& name : names) outputs.push_back(tensors.at(name));
  return outputs;
}

/// A node without a name goes by its first output's.
std::string_view name_of(const NodeMessage& node) {
  return node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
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

class Importer {
 public:
  Importer(TensorReader tensors, const ModelMessage& model, Expansion& expansion)
      : tensors_(std::move(tensors)), model_(model), expansion_(expansion) {}

  graph::Network run(const GraphMessage& graph) && {
    const Scope::Frame frame{*model_.opset};
    Scope scope(graph, frame);
    const auto initializers = add_initializers(graph, scope);
    for (const ValueMessage& input : graph.inputs) {
      // Older files list every initializer as an input too.
      if (initializers.contains(input.name)) continue;
      check_limit(std::ssize(network_.inputs) + 1, max_operands, "inputs");
      at_tensor("input", input.name, [&] { scope.define(input.name, add_input(input)); });
    }
    for (const NodeMessage* node : add_nodes(graph, scope)) {
      network_.summary.nodes.push_back(summary_of(*node));
    }
    for (const ValueMessage& output : graph.outputs) {
      at_tensor("output", output.name, [&] { add_output(output, scope.find(output.name)); });
    }
    for (const auto& [key, value] : model_.metadata) network_.summary.metadata.emplace(key, value);
    network_.summary.format = text("ONNX, opset {}", frame.opset);
    network_.graph = std::move(builder_).finish();
    return std::move(network_);
  }

 private:
  Tensor read(const TensorMessage& message) {
    Tensor tensor = with_valid_booleans(tensors_.read(message));
    network_.summary.weight_bytes += tensor.info().bytes();
    return tensor;
  }

  /// Returns their names. Of two with one name the last counts, as in ONNX Runtime.
  std::unordered_set<std::string_view> add_initializers(const GraphMessage& graph, Scope& scope) {
    std::unordered_set<std::string_view> names;
    for (const Encoded initializer : std::views::reverse(graph.initializers)) {
      const TensorMessage message = parse_tensor(initializer);
      if (!names.insert(message.name).second || !scope.is_used(message.name)) continue;
      at_tensor("initializer", message.name, [&] {
        scope.define(message.name, builder_.add_constant(read(message)));
        check_tensor_count(builder_);
      });
    }
    return names;
  }

  ops::Value add_input(const ValueMessage& input) {
    if (!input.is_tensor) fail(ErrorCode::Unsupported, "only tensors are supported");
    TensorSpec spec{std::string(input.name), data_type(input.type)};
    if (input.shape) spec.shape = Shape(*input.shape);
    spec.size_names.assign(input.size_names.begin(), input.size_names.end());
    network_.inputs.push_back(spec);
    return builder_.add_input({spec.type, spec.shape});
  }

  void add_output(const ValueMessage& output, ops::Value value) {
    builder_.add_output(value);
    // What was inferred is certain; what the file declares only fills in.
    const ops::PartialInfo partial_info = value.partial_info();
    TensorSpec spec{std::string(output.name), partial_info.type, partial_info.shape};
    if (!partial_info.is_static() && output.shape &&
        partial_info.rank().value_or(std::ssize(*output.shape)) == std::ssize(*output.shape)) {
      spec.shape = Shape(*output.shape);
      spec.size_names.assign(output.size_names.begin(), output.size_names.end());
    }
    network_.outputs.push_back(std::move(spec));
  }

  Attribute::Value value_of(const AttributeMessage& attribute) {
    expansion_.add(attribute.size);
    switch (attribute.kind) {
      case AttributeMessage::Float: return attribute.real;
      case AttributeMessage::Int: return attribute.integer;
      case AttributeMessage::String: return std::string(attribute.bytes);
      case AttributeMessage::Tensor: return read(parse_tensor(attribute.bytes));
      case AttributeMessage::Floats: return attribute.reals;
      case AttributeMessage::Ints: return attribute.integers;
      case AttributeMessage::Strings: return join(attribute.strings, ",");
      default:
        fail(ErrorCode::Unsupported, "the attribute \"{}\" is of a kind that is not supported",
             attribute.name);
    }
  }

  static ops::ValueList inputs_of(const NodeMessage& node, Scope& scope) {
    ops::ValueList inputs;
    for (const std::string_view input : node.inputs) {
      inputs.push_back(input.empty() ? ops::Value() : scope.find(input));
    }
    while (!inputs.empty() && !inputs.back()) inputs.pop_back();
    return inputs;
  }

  ops::ValueList add_operator(const NodeMessage& node, Scope& scope) {
    std::vector<Attribute> attributes;
    for (const auto& [name, attribute] : scope.attributes_of(node)) {
      attributes.emplace_back(std::string(name), value_of(*attribute));
    }
    Call call{{builder_, inputs_of(node, scope), ops::Attributes(std::move(attributes))},
              node.type,
              scope.frame().opset,
              static_cast<int>(node.outputs.size())};
    for (int i = 0; i < std::ssize(node.outputs); ++i) {
      if (node.outputs[i].empty()) continue;
      call.outputs = i + 1;
      if (scope.is_used(node.outputs[i])) call.used_outputs = i + 1;
    }
    return node.domain == microsoft_domain ? import_microsoft_node(call) : import_node(call);
  }

  /// Returns them, in the order in which they were added.
  std::vector<const NodeMessage*> add_nodes(const GraphMessage& graph, Scope& scope) {
    std::vector<const NodeMessage*> nodes = in_dependency_order(graph.nodes);
    for (const NodeMessage* node : nodes) add_node(*node, scope);
    return nodes;
  }

  /// Adds a branch or a function's body, and returns its outputs.
  ops::ValueList add_body(const GraphMessage& body, Scope& scope) {
    add_initializers(body, scope);
    add_nodes(body, scope);
    ops::ValueList outputs;
    for (const ValueMessage& output : body.outputs) {
      outputs.push_back(scope.find(output.name));
      require(static_cast<bool>(outputs.back()), "the output \"{}\" is an input that is left out",
              output.name);
    }
    return outputs;
  }

  ops::ValueList add_call(const NodeMessage& node, const FunctionMessage& function, Scope& caller,
                          const graph::Origin& origin) {
    const GraphMessage& body = function.body;
    require(node.inputs.size() <= body.inputs.size() && node.outputs.size() <= body.outputs.size(),
            "it has {} inputs and {} outputs, but the function has only {} and {}",
            node.inputs.size(), node.outputs.size(), body.inputs.size(), body.outputs.size());
    Scope::Frame frame{function.opset.value_or(*model_.opset), origin.name + "/"};
    for (const auto& [name, attribute] : caller.attributes_of(node)) {
      if (attribute->graph) fail(ErrorCode::Unsupported, "a function cannot be given a graph");
      frame.attributes.emplace(name, attribute);
    }
    for (const AttributeMessage& fallback : function.defaults) {
      frame.attributes.emplace(fallback.name, &fallback);
    }
    Scope scope(body, frame);
    ops::ValueList inputs = inputs_of(node, caller);
    inputs.resize(body.inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) scope.define(body.inputs[i].name, inputs[i]);
    return add_body(body, scope);
  }

  ops::ValueList add_if(const NodeMessage& node, Scope& outer, const graph::Origin& origin) {
    const ops::ValueList inputs = inputs_of(node, outer);
    require(inputs.size() == 1 && inputs[0].type() == DataType::Bool,
            "it takes one input, a boolean");
    const ops::Value condition = inputs[0];
    const auto add_branch = [&](bool truth) {
      const GraphMessage& branch = branch_of(node, truth);
      Scope scope(branch, outer, condition.is_constant() ? ops::Value() : condition, truth);
      return add_body(branch, scope);
    };
    if (condition.is_constant()) return add_branch(ops::is_true(condition.data()));

    // A branch may suit only other shapes than these. That is an error once it is taken.
    std::optional<Error> refusal;
    const auto try_branch = [&](bool truth) -> std::optional<ops::ValueList> {
      try {
        return add_branch(truth);
      } catch (const Error& error) {
        const bool may_wait =
            error.code() == ErrorCode::InvalidArgument || error.code() == ErrorCode::Unsupported;
        if (refusal || !may_wait) throw;
        refusal = error;
        return std::nullopt;
      }
    };
    const std::optional<ops::ValueList> if_true = try_branch(true);
    const std::optional<ops::ValueList> if_false = try_branch(false);
    builder_.set_origin(origin);
    ops::ValueList outputs = if_true ? *if_true : *if_false;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = refusal ? ops::only_when(condition, if_true.has_value(), outputs[i], refusal)
                           : ops::choose(condition, outputs[i], (*if_false)[i]);
    }
    return outputs;
  }

  void add_node(const NodeMessage& node, Scope& scope) {
    const graph::Origin origin =
        origin_of(node.type, scope.frame().prefix + std::string(name_of(node)));
    const FunctionMessage* function = model_.function_for(node);
    if (function == nullptr) ++network_.summary.operators[origin.type];
    builder_.set_origin(origin);
    graph::at_node(origin, [&] {
      const ops::ValueList results = function != nullptr ? add_call(node, *function, scope, origin)
                                     : node.type == "If" ? add_if(node, scope, origin)
                                                         : add_operator(node, scope);
      check_tensor_count(builder_);
      for (std::size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
        if (!node.outputs[i].empty()) scope.define(node.outputs[i], results[i]);
      }
    });
  }

  TensorReader tensors_;
  const ModelMessage& model_;
  Expansion& expansion_;
  graph::Builder builder_;
  graph::Network network_;
};

}  // namespace

graph::Network import_model(ModelFiles& files, const std::filesystem::path& path,
                            const LoadOptions& options) {
  const ModelMessage model = parse_model(files.main.bytes());
  if (!model.graph) fail(ErrorCode::InvalidModel, "not an ONNX or TFLite model: it holds no graph");
  GraphMessage graph = parse_graph(*model.graph);
  Expansion expansion(files.main.bytes().size());
  check_support(model, graph, expansion);
  if (!model.opset) {
    fail(ErrorCode::InvalidModel, "the model names no version of ONNX's operators (opset_import)");
  }
  if (!options.outputs.empty()) graph.outputs = chosen_outputs(graph, options.outputs);
  if (graph.outputs.empty()) fail(ErrorCode::InvalidModel, "the model has no outputs");
  return Importer({files, path, options}, model, expansion).run(graph);
}

}  // namespace muntin::onnx
