#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <vector>

#include "muntin/status.hpp"
#include "ops/operator.hpp"

namespace muntin::ops {

/// A value's number in its graph.
using ValueId = int;
/// An optional input that is left out.
inline constexpr ValueId no_value = -1;

class NodeBuilder;

class UnknownRank : public Error {
 public:
  UnknownRank()
      : Error(ErrorCode::Unsupported,
              "the rank of its input must be known when the model is loaded; declare the ranks of "
              "the model's inputs, and give each Squeeze its axes") {}
};

/// A value of a graph under construction. A default one is an input that is left out.
class Value {
 public:
  Value() = default;
  Value(NodeBuilder& builder, ValueId id) : builder_(&builder), id_(id) {}

  explicit operator bool() const { return id_ != no_value; }
  bool operator==(const Value& other) const { return id_ == other.id_; }
  ValueId id() const { return id_; }
  /// Throws for an input that is left out, as does all that needs the graph.
  NodeBuilder& builder() const;

  PartialInfo partial_info() const;
  DataType type() const { return partial_info().type; }
  /// Throws UnknownRank if it is not known yet.
  int rank() const;
  bool is_constant() const;
  /// The elements of a constant.
  Tensor data() const;
  /// The element of a constant that has just one.
  std::optional<double> scalar() const;

  /// A scalar constant of this value's type, in its graph.
  Value literal(double number) const;
  /// A constant list of S64, in this value's graph.
  Value literal(const Dims& numbers) const;

 private:
  NodeBuilder* builder_ = nullptr;
  ValueId id_ = no_value;
};

/// The results of a node, of which there is usually one.
class ValueList : public std::vector<Value> {
 public:
  using std::vector<Value>::vector;
  ValueList(Value value) : std::vector<Value>{value} {}
};

/// What operators' definitions and graph rewrites add nodes to.
class NodeBuilder {
 public:
  virtual ~NodeBuilder() = default;

  virtual ValueList add_node(OperatorPtr op, const ValueList& inputs, int outputs) = 0;
  virtual Value add_constant(Tensor tensor) = 0;
  virtual const PartialInfo& partial_info(ValueId value) const = 0;
  /// Null unless the value is a constant. Its address may not be aligned.
  virtual const Tensor* stored(ValueId value) const = 0;
  /// Two S64 that differ for each call, run and iteration of a loop. Only the first depends on the
  /// session's seed.
  virtual Value random_key() = 0;
};

/// Adds a node with one output to the graph of its first input.
template <std::derived_from<Operator> Op>
Value emit(Op op, const ValueList& inputs) {
  return inputs[0].builder().add_node(std::make_shared<Op>(std::move(op)), inputs, 1)[0];
}

}  // namespace muntin::ops
