#pragma once

#include "import/bounds.hpp"
#include "import/onnx/scope.hpp"
#include "import/onnx/support.hpp"
#include "import/onnx/tensor_reader.hpp"
#include "ops/attributes.hpp"

namespace muntin::onnx {

/// Runs `action`, and names a tensor in any error.
template <class Action>
decltype(auto) at_tensor(std::string_view role, std::string_view name, const Action& action) {
  return in_context([&] { return text("{} \"{}\"", role, name); }, action);
}

/// Adds a file's initializers and nodes to a scope, be that of the main graph or of any other.
class Importer {
 public:
  /// It counts operators and weights in `summary`, and notes the nodes that fail in `faults`.
  Importer(TensorReader tensors, const ModelMessage& model, Expansion& expansion,
           ModelSummary& summary, Faults& faults)
      : tensors_(std::move(tensors)),
        model_(model),
        expansion_(expansion),
        summary_(summary),
        faults_(faults) {}

  /// Those that the scope uses, but for the `skipped` ones.
  void add_initializers(const GraphMessage& graph, Scope& scope,
                        std::unordered_set<std::string_view> skipped = {});
  /// Returns them, in the order in which they were added.
  std::vector<const NodeMessage*> add_nodes(const GraphMessage& graph, Scope& scope);
  /// Both of those for a subgraph or a function, whose inputs are defined. Returns its outputs.
  Entities add_body(const GraphMessage& body, Scope& scope);

  /// All but graphs.
  ops::Attributes attributes_of(const NodeMessage& node, const Scope& scope);

 private:
  Tensor counted(const Tensor& weights);
  Entity initializer(const TensorMessage& message, graph::Builder& builder);
  Entity initializer(const SparseMessage& message, graph::Builder& builder);
  Attribute::Value value_of(const AttributeMessage& attribute);
  Entities add_operator(const NodeMessage& node, Scope& scope);
  Entities add_call(const NodeMessage& node, const FunctionMessage& function, Scope& caller);
  void add_node(const NodeMessage& node, Scope& scope);

  TensorReader tensors_;
  const ModelMessage& model_;
  Expansion& expansion_;
  ModelSummary& summary_;
  Faults& faults_;
};

/// An operator that is more than a function of tensors: it has a subgraph, or works on sequences.
struct StructuralRow {
  std::string_view type;
  Entities (*import)(Importer& importer, const NodeMessage& node, Scope& scope);
};

std::span<const StructuralRow> control_flow_rows();
std::span<const StructuralRow> sequence_rows();
/// Null for any other operator.
const StructuralRow* find_structural_row(std::string_view type);

}  // namespace muntin::onnx
