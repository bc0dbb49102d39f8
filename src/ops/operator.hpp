#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <typeinfo>
#include <vector>

#include "core/shape_math.hpp"
#include "muntin/tensor.hpp"
#include "ops/info_list.hpp"

namespace muntin::ops {

/// A value's type and partial shape: what is known before the model's input shapes are.
struct PartialInfo {
  static PartialInfo of_rank(DataType type, std::optional<int> rank);

  std::optional<int> rank() const;
  bool is_static() const { return shape && shape->is_static(); }
  /// The number of elements, if the shape is static.
  std::optional<Index> elements() const;

  DataType type = DataType::Unknown;
  std::optional<Shape> shape{};
};

/// An operator's inputs, as tensors that may have no data. One that is left out has an empty info.
class InputViews : public std::span<const ConstTensorView> {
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
using PartialInfoList = std::span<const PartialInfo>;

/// What passes and the planner may know about an operator without knowing its class.
struct Properties {
  /// Equal inputs give equal outputs. Otherwise it is computed in each run, and never ahead.
  bool is_deterministic = true;
  /// Each output element comes from the same position of each input, after broadcasting.
  bool is_elementwise = false;
  /// It copies elements of its data to places that do not depend on their values.
  bool moves_elements = false;
  /// Each output element is one of its data's, or a Pad's value, so it commutes with quantization.
  /// Whatever moves elements does this too.
  bool selects_elements = false;
  /// It is not folded for a constant, since `fuse_quantized` wants the quantized values.
  bool dequantizes = false;
  /// It computes enough for each byte to be worth a transfer to the GPU.
  bool is_compute_bound = false;
  /// Its results can be far larger than its inputs, as sums and squares are. They stay in F32 where
  /// other tensors are stored in F16.
  bool widens_range = false;
  /// It depends on how its inputs are stored, so they cannot be given to it in a wider type.
  bool reads_bits = false;
  /// Each output element comes from the same position of its data, and from the diagonal that this
  /// lies on in the last two axes.
  bool is_by_diagonal = false;
};

/// Of a reshape, a transpose, a gather and the like.
inline constexpr Properties data_movement{.moves_elements = true, .selects_elements = true};

class Operator;
using OperatorPtr = std::shared_ptr<const Operator>;

/// What a node computes: its attributes, its rules, its output shapes and its plain reference.
/// An operator is immutable, and knows no file format and no back end.
class Operator {
 public:
  virtual ~Operator() = default;

  virtual std::string name() const = 0;
  virtual Properties properties() const { return {}; }

  /// Whether `other` is known to compute the same, given equal inputs and output shapes. Planning
  /// merges equal nodes of masks and position biases, so the operators in those say so.
  virtual bool equals(const Operator& /*other*/) const { return false; }

  /// For code that needs one class's attributes. Null if the operator is not of that class.
  template <class Op>
  const Op* as() const {
    // Each node is offered to many lowerings, and a cast that fails is slow.
    if (std::is_final_v<Op> && typeid(*this) != typeid(Op)) return nullptr;
    return dynamic_cast<const Op*>(this);
  }

  /// Checks the inputs and returns the outputs' dense infos. Only the inputs that `shapes_need`
  /// names have data here.
  virtual InfoList infer(const InputViews& inputs) const = 0;

  /// The reference: simple, slow and as exact as float64 allows. It serves constant folding, the
  /// tests, and the cases that a back end has no kernel for. Tensors are dense and passed `infer`.
  virtual void evaluate(const InputViews& inputs, Results outputs) const = 0;

  /// An output's type and, if it can be told, its rank, while some shapes are unknown. By default
  /// those of the first input.
  virtual PartialInfo partial_info(PartialInfoList inputs, int output) const;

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
  Dims resolve(const InputViews& inputs) const;
  /// The only one.
  int single(const InputViews& inputs) const { return static_cast<int>(resolve(inputs)[0]); }

  /// The same axes in a tensor x, if so far they were those of transpose(x, order).
  Axes before_transposing(const Dims& order) const;

  bool operator==(const Axes&) const = default;

 private:
  std::optional<Dims> fixed_;
  std::optional<int> input_;
  std::optional<Dims> order_;
};

/// `equals` for an operator whose attributes are these members.
template <class Op, class... Members>
bool have_same(const Op& op, const Operator& other, Members... members) {
  const Op* twin = other.as<Op>();
  return twin != nullptr && ((op.*members == twin->*members) && ...);
}

/// `transposed` for an operator whose only tie to the layout is its member `axes`.
template <class Op>
OperatorPtr with_transposed_axes(Op op, const Dims& order) {
  op.axes = op.axes.before_transposing(order);
  return std::make_shared<Op>(std::move(op));
}

/// Throws unless the first `count` inputs, where present, have one type.
void require_same_type(const InputViews& inputs, int count);
/// Throws Unsupported unless `type` is a float.
void require_float(DataType type);

}  // namespace muntin::ops
