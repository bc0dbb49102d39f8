#pragma once

#include <algorithm>

#include "ops/operator.hpp"

namespace muntin::ops {

/// An operator whose every output element comes from the same position of each input, after
/// broadcasting. `Self` is the operator's own class.
template <class Self>
class Elementwise : public Operator {
 public:
  Properties properties() const override { return {.is_elementwise = true}; }

  InfoList infer(const InputViews& inputs) const final {
    self().check(inputs);
    Shape shape;
    for (const ConstTensorView& input : inputs) shape = broadcast(shape, input.shape());
    return {TensorInfo(shape, self().result_type(inputs.back().type()))};
  }

  PartialInfo partial_info(PartialInfoList inputs, int /*output*/) const final {
    std::optional<int> rank = 0;
    for (const PartialInfo& input : inputs) {
      rank = rank && input.rank() ? std::max(rank, input.rank()) : std::nullopt;
    }
    return PartialInfo::of_rank(self().result_type(inputs.back().type), rank);
  }

  OperatorPtr transposed(const Dims& /*order*/) const final {
    return std::make_shared<Self>(self());
  }
  bool carries_layout(int /*input*/) const final { return true; }

  /// Self may hide these: its rules beyond broadcasting, and its type given its last input's.
  static void check(const InputViews& inputs) { require_same_type(inputs, std::ssize(inputs)); }
  static DataType result_type(DataType last_input) { return last_input; }

 private:
  friend Self;
  Elementwise() = default;

  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace muntin::ops
