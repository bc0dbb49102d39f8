#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <vector>

#include "ops/operator.hpp"

namespace muntin::ops {

/// A value's number in its graph.
using ValueId = int;
/// An optional input that is left out.
inline constexpr ValueId no_value = -1;

class Emitter;

/// A value of a graph under construction. A default one is an input that is left out.
class Value {
 public:
  Value() = default;
  Value(Emitter& emitter, ValueId id) : emitter_(&emitter), id_(id) {}

  explicit operator bool() const { return id_ != no_value; }
  bool operator==(const Value& other) const { return id_ == other.id_; }
  ValueId id() const { return id_; }
  /// Throws for an input that is left out, as does all that needs the graph.
  Emitter& emitter() const;

  Outline outline() const;
  DataType type() const { return outline().type; }
  /// Throws Unsupported if the rank is not known yet.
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
  Emitter* emitter_ = nullptr;
  ValueId id_ = no_value;
};

/// The results of a node, of which there is usually one.
class Values : public std::vector<Value> {
 public:
  using std::vector<Value>::vector;
  Values(Value value) : std::vector<Value>{value} {}
};

/// What operators' definitions and graph rewrites add nodes to.
class Emitter {
 public:
  virtual ~Emitter() = default;

  virtual Values add_node(OperatorPtr op, const Values& inputs, int outputs) = 0;
  virtual Value add_constant(Tensor tensor) = 0;
  virtual const Outline& outline(ValueId value) const = 0;
  /// Null unless the value is a constant. Its address may not be aligned.
  virtual const Tensor* stored(ValueId value) const = 0;
};

/// Adds a node with one output to the graph of its first input.
template <std::derived_from<Operator> Op>
Value emit(Op op, const Values& inputs) {
  return inputs[0].emitter().add_node(std::make_shared<Op>(std::move(op)), inputs, 1)[0];
}

}  // namespace muntin::ops
