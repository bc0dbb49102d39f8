#include "import/onnx/support.hpp"

#include <algorithm>

#include "import/onnx/microsoft.hpp"
#include "import/onnx/operators.hpp"
#include "import/unsupported.hpp"

namespace muntin::onnx {
namespace {

/// Functions that each call the next twice make a small file into any number of nodes.
constexpr Index most_inlined_nodes = 1'000'000;

void check_opset(Index opset) {
  if (opset >= oldest_opset) return;
  fail(ErrorCode::Unsupported,
       "the model uses opset {}, and the oldest supported is {}; onnx.version_converter can "
       "upgrade it",
       opset, oldest_opset);
}

class Survey {
 public:
  explicit Survey(const ModelMessage& model) : model_(model) {}

  void visit(const GraphMessage& graph, int depth) {
    check_nesting(depth);
    if (graph.has_sparse_initializers) {
      fail(ErrorCode::Unsupported, "sparse initializers are not supported");
    }
    for (const NodeMessage& node : graph.nodes) visit(node, depth);
  }

  const OperatorCounts& unsupported() const { return unsupported_; }

 private:
  void visit(const NodeMessage& node, int depth) {
    if (!callers_.empty() && ++inlined_nodes_ > most_inlined_nodes) {
      fail(ErrorCode::Unsupported, "its functions expand to more than {} nodes",
           most_inlined_nodes);
    }
    if (const FunctionMessage* function = model_.function_for(node)) {
      visit_call(node, *function, depth);
    } else if (!is_default_domain(node.domain)) {
      if (node.domain == microsoft_domain && is_microsoft_operator(node.type)) return;
      ++unsupported_[text("{}.{}", node.domain, node.type)];
    } else if (node.type != "If" && !is_supported(node.type)) {
      ++unsupported_[std::string(node.type)];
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
    callers_.push_back(&function);
    visit(function.body, depth + 1);
    callers_.pop_back();
  }

  const ModelMessage& model_;
  OperatorCounts unsupported_;
  std::vector<const FunctionMessage*> callers_;
  Index inlined_nodes_ = 0;
};

}  // namespace

void check_support(const ModelMessage& model, const GraphMessage& graph) {
  Survey survey(model);
  survey.visit(graph, 0);
  refuse_any(survey.unsupported());
  check_opset(model.opset.value_or(oldest_opset));
}

}  // namespace muntin::onnx
