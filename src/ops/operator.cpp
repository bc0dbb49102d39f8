#include "ops/operator.hpp"

#include <bitset>

#include "core/error.hpp"
#include "ops/elements.hpp"

namespace muntin::ops {

PartialInfo PartialInfo::of_rank(DataType type, std::optional<int> rank) {
  if (!rank) return {type};
  return {type, Shape::filled(*rank, Shape::dynamic)};
}

std::optional<int> PartialInfo::rank() const {
  return shape ? std::optional(shape->rank()) : std::nullopt;
}

std::optional<Index> PartialInfo::elements() const {
  return is_static() ? std::optional(shape->elements()) : std::nullopt;
}

Dims InputViews::integers(int input) const {
  require(info(input).rank() <= 1, "input {} must be a list, not of shape {}", input, shape(input));
  Dims numbers;
  for (Index i = 0; i < info(input).elements(); ++i) {
    numbers.push_back(integer_at((*this)[input], i));
  }
  return numbers;
}

PartialInfo Operator::partial_info(PartialInfoList inputs, int /*output*/) const {
  return PartialInfo::of_rank(inputs[0].type, inputs[0].rank());
}

Axes Axes::from_input(int input) {
  Axes axes;
  axes.input_ = input;
  return axes;
}

Dims Axes::resolve(const InputViews& inputs) const {
  const int rank = inputs.info(0).rank();
  Dims axes = fixed_.value_or(identity_order(rank));
  if (input_ && inputs.has(*input_)) axes = inputs.integers(*input_);
  std::bitset<max_rank> seen;
  for (Index& axis : axes) {
    axis = resolve_axis(axis, rank);
    require(!seen[axis], "axis {} is named twice", axis);
    seen.set(axis);
  }
  return order_ ? permute(*order_, axes) : axes;
}

Axes Axes::before_transposing(const Dims& order) const {
  Axes axes = *this;
  axes.order_ = order_ ? permute(order, *order_) : order;
  return axes;
}

void require_same_type(const InputViews& inputs, int count) {
  for (int input = 1; input < count; ++input) {
    if (!inputs.has(input)) continue;
    require(inputs.type(input) == inputs.type(0), "the inputs' types differ: {} and {}",
            inputs.type(0), inputs.type(input));
  }
}

void require_float(DataType type) {
  if (!is_float(type)) fail(ErrorCode::Unsupported, "it takes floats, not {}", type);
}

}  // namespace muntin::ops
