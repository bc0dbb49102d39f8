#include "import/onnx/support.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "import/onnx/importer.hpp"
#include "import/onnx/microsoft/operators.hpp"
#include "import/onnx/opsets.hpp"
#include "import/unsupported.hpp"

namespace muntin::onnx {
namespace {

void check_opset(Index opset) {
  if (opset >= oldest_opset) return;
  fail(ErrorCode::Unsupported,
       "the model uses opset {}, and the oldest supported is {}; onnx.version_converter can "
       "upgrade it",
       opset, oldest_opset);
}

class Survey {
 public:
  Survey(const ModelMessage& model, Expansion& expansion, Faults& faults)
      : model_(model), expansion_(expansion), faults_(faults) {}

  void visit(const GraphMessage& graph, int depth) {
    check_nesting(depth);
    measure(graph);
    for (const NodeMessage& node : graph.nodes) {
      if (depth == 0) outermost_ = &node;
      visit(node, depth);
    }
  }

  const OperatorCounts& unsupported() const { return unsupported_; }

 private:
  void measure(const GraphMessage& graph) {
    for (const ValueMessage& input : graph.inputs) expansion_.add(input.name.size());
    for (const ValueMessage& output : graph.outputs) expansion_.add(output.name.size());
    for (const Encoded initializer : graph.initializers) expansion_.add(initializer.size());
    for (const Encoded initializer : graph.sparse_initializers) expansion_.add(initializer.size());
  }

  void measure(const std::vector<AttributeMessage>& attributes) {
    for (const AttributeMessage& attribute : attributes) {
      expansion_.add(attribute.name.size() + attribute.reference.size());
    }
  }

  void measure(const NodeMessage& node) {
    expansion_.add(node.name.size() + node.type.size() + node.domain.size() + node.overload.size());
    for (const auto* names : {&node.inputs, &node.captures, &node.outputs}) {
      for (const std::string_view name : *names) expansion_.add(name.size());
    }
    measure(node.attributes);
  }

  void refuse(const std::string& type) {
    ++unsupported_[type];
    faults_.emplace(outermost_, text("{} is not supported", type));
  }

  void visit(const NodeMessage& node, int depth) {
    check_limit(++nodes_, max_nodes, "nodes");
    measure(node);
    if (const FunctionMessage* function = model_.function_for(node)) {
      visit_call(node, *function, depth);
    } else if (!is_default_domain(node.domain)) {
      if (node.domain == microsoft::domain && microsoft::is_supported(node.type)) return;
      refuse(text("{}.{}", node.domain, node.type));
    } else if (find_structural_row(node.type) == nullptr && !is_supported(node.type)) {
      refuse(std::string(node.type));
    }
    for (const AttributeMessage& attribute : node.attributes) {
      if (attribute.graph) visit(*attribute.graph, depth + 1);
    }
  }

  void visit_call(const NodeMessage& node, const FunctionMessage& function, int depth) {
    if (std::ranges::count(callers_, &function) > 0) {
      fail(ErrorCode::InvalidModel, "the function \"{}\" calls itself", node.type);
    }
    check_opset(function.opset.value_or(oldest_opset));
    measure(function.defaults);
    callers_.push_back(&function);
    visit(function.body, depth + 1);
    callers_.pop_back();
  }

  const ModelMessage& model_;
  Expansion& expansion_;
  Faults& faults_;
  const NodeMessage* outermost_ = nullptr;
  OperatorCounts unsupported_;
  std::vector<const FunctionMessage*> callers_;
  Index nodes_ = 0;
};

}  // namespace

void check_support(const ModelMessage& model, const GraphMessage& graph, Expansion& expansion,
                   Faults& faults) {
  Survey survey(model, expansion, faults);
  survey.visit(graph, 0);
  for (const auto& [type, count] : survey.unsupported()) {
    if (!type.starts_with("com.microsoft.nchwc.")) continue;
    fail(ErrorCode::Unsupported,
         "ONNX Runtime saved the model for one particular CPU, in the NCHWc layout ({}); load the "
         "original, or save it at the level ORT_ENABLE_EXTENDED",
         type);
  }
  refuse_any(survey.unsupported());
  check_opset(model.opset.value_or(oldest_opset));
}

}  // namespace muntin::onnx
