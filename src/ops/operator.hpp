#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/shapes.hpp"
#include "muntin/tensor.hpp"

namespace muntin::ops {

/// What is known about a value before the model's input shapes are.
struct Outline {
  static Outline of_rank(DataType type, std::optional<int> rank);

  std::optional<int> rank() const;
  bool is_static() const { return shape && shape->is_static(); }
  /// The number of elements, if the shape is static.
  std::optional<Index> elements() const;

  DataType type = DataType::Unknown;
  std::optional<Shape> shape{};
};

/// An operator's inputs. One that is left out has an empty info.
class Operands : public std::span<const ConstTensorView> {
 public:
  using std::span<const ConstTensorView>::span;

  bool has(int input) const { return input < std::ssize(*this) && !(*this)[input].info().empty(); }
  const TensorInfo& info(int input) const { return (*this)[input].info(); }
  const Shape& shape(int input) const { return info(input).shape(); }
  DataType type(int input) const { return info(input).type(); }

  /// The elements of a short list of integers, such as a shape.
  Dims integers(int input) const;
};

using Results = std::span<const TensorView>;
using Outlines = std::span<const Outline>;
using Infos = std::vector<TensorInfo>;

class Operator;
using OperatorPtr = std::shared_ptr<const Operator>;

/// What a node computes: its attributes, its rules, its output shapes and its plain reference.
/// An operator is immutable, and knows no file format and no back end.
class Operator {
 public:
  virtual ~Operator() = default;

  virtual std::string name() const = 0;

  /// Checks the inputs and returns the outputs' dense infos. Only the inputs that `shapes_need`
  /// names have data here.
  virtual Infos infer(const Operands& inputs) const = 0;

  /// The reference: simple, slow and as exact as float64 allows. It serves constant folding, the
  /// tests, and the cases that a back end has no kernel for. Tensors are dense and passed `infer`.
  virtual void evaluate(const Operands& inputs, Results outputs) const = 0;

  /// An output's type and, if it can be told, its rank, while some shapes are unknown. By default
  /// those of the first input.
  virtual Outline outline(Outlines inputs, int output) const;

  /// Whether the outputs' shapes depend on this input's elements.
  virtual bool shapes_need(int /*input*/) const { return false; }
  /// Whether the outputs depend on this input's elements at all.
  virtual bool reads(int /*input*/) const { return true; }

  /// An operator g with this(transpose(x, order)) = transpose(g(x), order), or null. Here x stands
  /// for each input that `carries_layout` names.
  virtual OperatorPtr transposed(const Dims& /*order*/) const { return nullptr; }
  virtual bool carries_layout(int input) const { return input == 0; }
};

/// The axes that an operator works along: fixed, read from an input, or else all of them.
class Axes {
 public:
  Axes() = default;
  explicit Axes(const Dims& axes) : fixed_(axes) {}
  static Axes from_input(int input);

  /// Distinct axes of the first input, each in [0, rank).
  Dims resolve(const Operands& inputs) const;
  /// The only one.
  int single(const Operands& inputs) const { return static_cast<int>(resolve(inputs)[0]); }

  /// The same axes in a tensor x, if so far they were those of transpose(x, order).
  Axes before_transposing(const Dims& order) const;

 private:
  std::optional<Dims> fixed_;
  std::optional<int> input_;
  std::optional<Dims> order_;
};

/// `transposed` for an operator whose only tie to the layout is its member `axes`.
template <class Op>
OperatorPtr with_transposed_axes(Op op, const Dims& order) {
  op.axes = op.axes.before_transposing(order);
  return std::make_shared<Op>(std::move(op));
}

/// Throws unless the first `count` inputs, where present, have one type.
void require_same_type(const Operands& inputs, int count);
/// Throws Unsupported unless `type` is F16, F32 or F64.
void require_float(DataType type);

}  // namespace muntin::ops
