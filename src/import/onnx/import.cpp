#include "import/onnx/import.hpp"

#include <unordered_map>
#include <unordered_set>

#include "graph/builder.hpp"
#include "import/onnx/microsoft.hpp"
#include "import/onnx/node_order.hpp"
#include "import/onnx/operators.hpp"
#include "import/onnx/tensor_reader.hpp"
#include "import/unsupported.hpp"

namespace muntin::onnx {
namespace {

constexpr int max_nesting = 32;

void count_unsupported(const GraphMessage& graph, OperatorCounts& counts, int depth = 0) {
  if (depth > max_nesting) {
    fail(ErrorCode::Unsupported, "its graphs are nested more than {} deep", max_nesting);
  }
  for (const NodeMessage& node : graph.nodes) {
    if (!is_default_domain(node.domain)) {
      if (node.domain == microsoft_domain && is_microsoft_operator(node.type)) continue;
      ++counts[text("{}.{}", node.domain, node.type)];
    } else if (!is_supported(node.type)) {
      ++counts[std::string(node.type)];
    }
    for (const AttributeMessage& attribute : node.attributes) {
      if (attribute.kind != AttributeMessage::Graph) continue;
      count_unsupported(parse_graph(attribute.bytes), counts, depth + 1);
    }
  }
}

void check_support(const GraphMessage& graph, Index opset) {
  OperatorCounts unsupported;
  count_unsupported(graph, unsupported);
  refuse_any(unsupported);
  if (opset < oldest_opset) {
    fail(ErrorCode::Unsupported,
         "the model uses opset {}, and the oldest supported is {}; onnx.version_converter can "
         "upgrade it",
         opset, oldest_opset);
  }
  if (graph.has_sparse_initializers) {
    fail(ErrorCode::Unsupported, "sparse initializers are not supported");
  }
}

/// Runs `action`, and names a tensor in any error.
template <class Action>
decltype(auto) at_tensor(std::string_view role, std::string_view name, const Action& action) {
  return in_context([&] { return text("{} \"{}\"", role, name); }, action);
}

class Importer {
 public:
  Importer(TensorReader tensors, const ModelMessage& model)
      : tensors_(std::move(tensors)), opset_(*model.opset), producer_(model.producer) {}

  graph::Network run(const GraphMessage& graph) && {
    for (const NodeMessage& node : graph.nodes)
      used_.insert(node.inputs.begin(), node.inputs.end());
    for (const ValueMessage& output : graph.outputs) used_.insert(output.name);

    for (const Encoded initializer : graph.initializers) add_initializer(parse_tensor(initializer));
    for (const ValueMessage& input : graph.inputs) {
      at_tensor("input", input.name, [&] { add_input(input); });
    }
    for (const NodeMessage* node : in_dependency_order(graph.nodes)) add_node(*node);
    for (const ValueMessage& output : graph.outputs) {
      at_tensor("output", output.name, [&] { add_output(output); });
    }
    network_.summary.format = text("ONNX, opset {}", opset_);
    network_.graph = std::move(builder_).finish();
    return std::move(network_);
  }

 private:
  void define(std::string_view name, ops::Value value) {
    require(values_.emplace(name, value).second, "the tensor \"{}\" is defined twice", name);
  }

  ops::Value find(std::string_view name) const {
    const auto found = values_.find(name);
    require(found != values_.end(), "nothing defines the tensor \"{}\"", name);
    return found->second;
  }

  Tensor read(const TensorMessage& message) {
    Tensor tensor = tensors_.read(message);
    network_.summary.weight_bytes += tensor.info().bytes();
    return tensor;
  }

  void add_initializer(const TensorMessage& message) {
    initializers_.insert(message.name);
    if (!used_.contains(message.name)) return;
    at_tensor("initializer", message.name,
              [&] { define(message.name, builder_.add_constant(read(message))); });
  }

  void add_input(const ValueMessage& input) {
    // Older files list every initializer as an input too.
    if (initializers_.contains(input.name)) return;
    if (!input.is_tensor) fail(ErrorCode::Unsupported, "only tensors are supported");
    TensorSpec spec{std::string(input.name), data_type(input.type)};
    if (input.shape) spec.shape = Shape(*input.shape);
    define(input.name, builder_.add_input({spec.type, spec.shape}));
    network_.inputs.push_back(std::move(spec));
  }

  void add_output(const ValueMessage& output) {
    const ops::Value value = find(output.name);
    builder_.add_output(value);
    // What was inferred is certain; what the file declares only fills in.
    ops::Outline outline = value.outline();
    if (!outline.is_static() && output.shape &&
        outline.rank().value_or(std::ssize(*output.shape)) == std::ssize(*output.shape)) {
      outline.shape = Shape(*output.shape);
    }
    network_.outputs.push_back({std::string(output.name), outline.type, outline.shape});
  }

  Attribute::Value value_of(const AttributeMessage& attribute) {
    switch (attribute.kind) {
      case AttributeMessage::Float: return attribute.real;
      case AttributeMessage::Int: return attribute.integer;
      case AttributeMessage::String: return std::string(attribute.bytes);
      case AttributeMessage::Tensor: return read(parse_tensor(attribute.bytes));
      case AttributeMessage::Floats: return attribute.reals;
      case AttributeMessage::Ints: return attribute.integers;
      default:
        fail(ErrorCode::Unsupported, "the attribute \"{}\" is of a kind that is not supported",
             attribute.name);
    }
  }

  Call call_of(const NodeMessage& node) {
    std::vector<Attribute> attributes;
    attributes.reserve(node.attributes.size());
    for (const AttributeMessage& attribute : node.attributes) {
      attributes.emplace_back(std::string(attribute.name), value_of(attribute));
    }
    Call call{{builder_, {}, ops::Attributes(std::move(attributes))}, node.type, opset_, producer_};
    for (const std::string_view input : node.inputs) {
      call.inputs.push_back(input.empty() ? ops::Value() : find(input));
    }
    while (!call.inputs.empty() && !call.inputs.back()) call.inputs.pop_back();
    for (int i = 0; i < std::ssize(node.outputs); ++i) {
      if (node.outputs[i].empty()) continue;
      call.outputs = i + 1;
      if (used_.contains(node.outputs[i])) call.used_outputs = i + 1;
    }
    return call;
  }

  void add_node(const NodeMessage& node) {
    const bool named_by_output = node.name.empty() && !node.outputs.empty();
    const graph::Origin origin{std::string(node.type),
                               std::string(named_by_output ? node.outputs[0] : node.name)};
    ++network_.summary.operators[origin.type];
    builder_.set_origin(origin);
    graph::at_node(origin, [&] {
      Call call = call_of(node);
      const ops::Values results =
          node.domain == microsoft_domain ? import_microsoft_node(call) : import_node(call);
      for (std::size_t i = 0; i < std::min(results.size(), node.outputs.size()); ++i) {
        if (!node.outputs[i].empty()) define(node.outputs[i], results[i]);
      }
    });
  }

  TensorReader tensors_;
  Index opset_;
  std::string_view producer_;
  graph::Builder builder_;
  graph::Network network_;
  std::unordered_map<std::string_view, ops::Value> values_;
  std::unordered_set<std::string_view> initializers_;
  std::unordered_set<std::string_view> used_;
};

}  // namespace

graph::Network import_model(const FileBytes& file, const std::filesystem::path& path,
                            const LoadOptions& options) {
  const ModelMessage model = parse_model(file.bytes());
  if (!model.graph) fail(ErrorCode::InvalidModel, "not an ONNX or TFLite model: it holds no graph");
  const GraphMessage graph = parse_graph(*model.graph);
  check_support(graph, model.opset.value_or(oldest_opset));
  if (!model.opset) {
    fail(ErrorCode::InvalidModel, "the model names no version of ONNX's operators (opset_import)");
  }
  if (graph.outputs.empty()) fail(ErrorCode::InvalidModel, "the model has no outputs");
  return Importer({file, path, options}, model).run(graph);
}

}  // namespace muntin::onnx
