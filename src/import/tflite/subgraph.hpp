#pragma once

#include "import/bounds.hpp"
#include "import/tflite/node.hpp"
#include "import/tflite/variables.hpp"

namespace muntin::tflite {

/// An operator's name, and how to import it.
struct Kind {
  std::string name;
  /// Its `import` is null if the operator is not supported.
  Row row{};
  /// Whether it can move a complex tensor, by moving each part.
  bool moves_elements = false;
};

/// What all subgraphs of a model share while it is imported.
struct Context {
  Context(const FileBytes& bytes, const file::Model& model, graph::Builder& builder);

  /// Both throw if there is none of this number.
  const file::Graph& graph(Index number) const;
  const Kind& kind(const file::Operator& op) const;

  const FileBytes& bytes;
  const file::Model& model;
  Expansion expansion;
  std::vector<Kind> kinds;
  Variables variables;
  Index weight_bytes = 0;
  /// Within CALL_ONCE, where an assignment gives a variable its initial value.
  bool initialises = false;
};

/// One use of a subgraph. Each use has its own nodes.
class Subgraph {
 public:
  Subgraph(Context& context, Index number, graph::Builder& builder,
           const Subgraph* caller = nullptr);

  Context& context() const { return context_; }
  const file::Graph& graph() const { return graph_; }
  graph::Builder& builder() const { return builder_; }
  Tensors& tensors() { return tensors_; }
  bool is_main() const { return caller_ == nullptr; }

  void add_node(const file::Operator& op);
  /// Adds the nodes of another subgraph to `builder`, and returns its outputs.
  std::vector<Contents> call(Index number, graph::Builder& builder,
                             std::span<const Contents> inputs) const;

 private:
  Context& context_;
  const file::Graph& graph_;
  graph::Builder& builder_;
  Tensors tensors_;
  const Subgraph* caller_;
};

}  // namespace muntin::tflite
