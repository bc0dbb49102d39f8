#include "runtime/compact.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "graph/folding.hpp"
#include "ops/arithmetic.hpp"
#include "ops/elements.hpp"
#include "ops/rearrangement.hpp"
#include "ops/reshape.hpp"

namespace muntin::runtime {
namespace {

using Compacts = std::span<const Compact>;

/// A longer list is no saving, beside the time that a plan takes to compute it.
constexpr Index longest_list = Index{128} << 10;

Compact with_layout(const Compact& tensor, const Shape& shape, const Strides& strides,
                    Index offset = 0) {
  const TensorInfo info = with_shape(tensor.region.info, shape).with_strides(strides);
  return {tensor.list, {tensor.region.offset + offset, info}};
}

/// Unlike an info's own, they are 0 along an axis of size 1.
Strides strides_over(const Compact& tensor, const Shape& shape) {
  Strides strides = broadcast_strides(tensor.region.info, shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

std::optional<Compact> rearranged(const ops::Operator& op, Compacts inputs, const Shape& shape) {
  Compact result = inputs[0];
  if (const auto* rearrangement = op.as<ops::Rearrangement>()) {
    std::vector<ConstTensorView> views{{nullptr, result.region.info}};
    for (const Compact& input : inputs.subspan(1)) views.push_back(input.list);
    const Region region = rearrangement->region(views, 0);
    result.region = {result.region.offset + region.offset, region.info};
  }
  const std::optional<TensorInfo> layout = reshaped(result.region.info, shape);
  if (!layout) return std::nullopt;
  result.region.info = *layout;
  return result;
}

/// A node whose first `broadcast` inputs are read at each position of its result.
class Broadcasting {
 public:
  Broadcasting(const ops::Operator& op, Compacts inputs, std::size_t broadcast,
               const TensorInfo& result)
      : op_(op), inputs_(inputs), broadcast_(inputs.first(broadcast)), result_(result) {}

  /// With size 1 along the axes that no input varies along.
  Shape distinct_shape() const {
    Shape distinct = Shape::filled(result_.rank(), 1);
    for (const Compact& input : broadcast_) {
      const Strides strides = strides_over(input, result_.shape());
      for (int axis = 0; axis < distinct.rank(); ++axis) {
        if (strides[axis] != 0) distinct[axis] = result_.shape()[axis];
      }
    }
    return distinct;
  }

  std::optional<Compact> without_repeats() const {
    const Shape distinct = distinct_shape();
    if (distinct.elements() > longest_list) return std::nullopt;
    const Tensor list = corner(distinct);
    return with_layout({list, {0, list.info()}}, result_.shape(),
                       broadcast_strides(list.info(), result_.shape()));
  }

  bool has_toeplitz_inputs() const {
    return std::ranges::all_of(broadcast_, [&](const Compact& input) {
      const Strides strides = strides_over(input, result_.shape());
      return strides[-2] == -strides[-1];
    });
  }

  /// From the first column, bottom up, and then the first row.
  std::optional<Compact> by_diagonals() const {
    const Shape& shape = result_.shape();
    const Index rows = shape[-2];
    const Shape batch = subshape(distinct_shape(), 0, shape.rank() - 2);
    const TensorInfo lines = with_shape(result_, concatenated(batch, {1, rows + shape[-1] - 1}));
    if (lines.elements() > longest_list) return std::nullopt;
    const Tensor list(lines);
    Strides strides = broadcast_strides(
        lines, concatenated(subshape(shape, 0, batch.rank()), {1, lines.shape()[-1]}));
    strides[-2] = -1;
    strides[-1] = 1;
    Compact whole = with_layout({list, {0, lines}}, shape, strides, rows - 1);
    for (const Shape& edge :
         {concatenated(batch, {rows, 1}), concatenated(batch, {1, shape[-1]})}) {
      copy_elements(corner(edge), view_of(list, with_layout(whole, edge, strides).region));
    }
    return whole;
  }

 private:
  /// The part of the result that has this shape, and begins at its first element.
  Tensor corner(const Shape& shape) const {
    std::vector<Tensor> parts;
    for (const Compact& input : broadcast_) {
      parts.push_back(
          Tensor::copy_of(with_layout(input, shape, strides_over(input, result_.shape())).view()));
    }
    std::vector<ConstTensorView> views(parts.begin(), parts.end());
    for (const Compact& input : inputs_.subspan(broadcast_.size())) views.push_back(input.list);
    return graph::evaluate(op_, views, {with_shape(result_, shape)})[0];
  }

  const ops::Operator& op_;
  Compacts inputs_;
  Compacts broadcast_;
  const TensorInfo& result_;
};

/// By how much a list of whole numbers rises from each row to the next, plus from each column to
/// the next, if that is the same throughout. So they are exact, and their differences too.
std::optional<double> rise_along_diagonals(const Compact& tensor, const Shape& shape) {
  const Strides strides = strides_over(tensor, shape);
  const int axis = strides[-1] != 0 ? -1 : -2;
  if (strides[axis] == 0 || std::ranges::count(strides, 0) != shape.rank() - 1) return std::nullopt;
  const auto at = [&](Index i) {
    return ops::real_at(tensor.list, tensor.region.offset + (i * strides[axis]));
  };
  const double rise = at(1) - at(0);
  for (Index i = 0; i < shape[axis]; ++i) {
    const bool is_exact = at(i) == std::trunc(at(i)) && std::abs(at(i)) < 0x1p23;
    if (!is_exact || at(i) != at(0) + (rise * static_cast<double>(i))) return std::nullopt;
  }
  return rise;
}

/// Whether it subtracts or compares positions, which gives the same all along each diagonal.
bool relates_positions(const ops::Operator& op, Compacts inputs, const TensorInfo& result) {
  const auto* arithmetic = op.as<ops::Arithmetic>();
  const auto is = [&](ArithmeticOperation operation) {
    return arithmetic != nullptr && arithmetic->operation == operation;
  };
  const bool compares = inputs.size() == 2 && result.type() == DataType::Bool &&
                        inputs[0].list.type() != DataType::Bool;
  if (!compares && !is(ArithmeticOperation::Sub) && !is(ArithmeticOperation::Add)) return false;
  const std::optional<double> a = rise_along_diagonals(inputs[0], result.shape());
  const std::optional<double> b = rise_along_diagonals(inputs[1], result.shape());
  return a && b && *a == (is(ArithmeticOperation::Add) ? -*b : *b);
}

}  // namespace

Compact Compact::of(const Tensor& tensor) {
  const TensorInfo& info = tensor.info();
  if (info.elements() < 2) return {info.empty() ? tensor : aligned(tensor), {0, info}};
  const Index size = element_size(info.type());
  const auto* bytes = data_of<std::byte>(tensor);
  const bool is_uniform = std::memcmp(bytes, bytes + size, info.bytes() - size) == 0;
  return {aligned(tensor),
          {0, is_uniform ? info.with_strides(Strides::filled(info.rank(), 0)) : info}};
}

std::optional<Compact> evaluate_compactly(const ops::Operator& op, Compacts inputs,
                                          const TensorInfo& result) {
  if (result.elements() == 0) return std::nullopt;
  if (op.as<ops::Rearrangement>() != nullptr || op.as<ops::Reshaping>() != nullptr) {
    return rearranged(op, inputs, result.shape());
  }
  const ops::Properties properties = op.properties();
  if (!properties.is_elementwise && !properties.is_by_diagonal) return std::nullopt;
  const Broadcasting node(op, inputs, properties.is_elementwise ? inputs.size() : 1, result);
  const Shape distinct = padded_to_rank(node.distinct_shape(), max_rank);
  if (properties.is_elementwise && (distinct[-1] == 1 || distinct[-2] == 1))
    return node.without_repeats();
  const bool is_toeplitz = node.has_toeplitz_inputs() ||
                           (properties.is_elementwise && relates_positions(op, inputs, result));
  return is_toeplitz ? node.by_diagonals() : std::nullopt;
}

}  // namespace muntin::runtime
