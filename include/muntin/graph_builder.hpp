#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "muntin/attribute.hpp"
#include "muntin/export.hpp"
#include "muntin/model.hpp"

namespace muntin {

/// Builds a model in C++, with no file. A one-node graph is a stand-alone operator.
///
/// Operators have the names, inputs and attributes of ONNX's latest opset, with three differences:
/// Cast's "to" is a `DataType`; constants come from `constant`; and convolution and pooling take
/// `{"channels_last", true}` for images that are [N, H, W, C].
///
///     GraphBuilder graph;
///     const auto x = graph.input("x", DataType::F32, {Shape::dynamic, 3, 224, 224});
///     const auto y = graph.add("Conv", {x, graph.constant(weights)}, {{"strides", {2, 2}}});
///     graph.output("y", graph.add("Relu", {y}));
///     Session session(graph.build());
///
/// Each call checks as much as the shapes known so far allow. One that throws changes nothing.
class MUNTIN_API GraphBuilder {
 public:
  /// A tensor of one builder's graph. A default one is an optional input that is left out.
  class Value {
   private:
    friend class GraphBuilder;
    const void* graph_ = nullptr;
    int id_ = -1;
  };

  GraphBuilder();
  GraphBuilder(GraphBuilder&&) noexcept;
  GraphBuilder& operator=(GraphBuilder&&) noexcept;
  ~GraphBuilder();

  /// `shape` may hold `Shape::dynamic`.
  Value input(std::string name, DataType type, const Shape& shape);
  /// Copies the tensor.
  Value constant(const ConstTensorView& tensor);
  /// A list of S64, such as a shape or axes.
  Value integers(const std::vector<Index>& values);

  /// Adds a node with one result.
  Value add(std::string_view op, const std::vector<Value>& inputs,
            std::vector<Attribute> attributes = {});
  /// Adds a node with several.
  std::vector<Value> add_many(std::string_view op, int results, const std::vector<Value>& inputs,
                              std::vector<Attribute> attributes = {});

  void output(std::string name, Value value);

  /// The model so far. The builder stays usable.
  Model build() const;

 private:
  class MUNTIN_HIDDEN State;
  std::unique_ptr<State> state_;
};

}  // namespace muntin
