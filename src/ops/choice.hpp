#pragma once

#include "muntin/status.hpp"
#include "ops/value.hpp"

namespace muntin::ops {

/// What branches are made of, so that they lie in the one graph where every pass sees them.
///
/// Inputs: a condition, and one or two values. The result is the value that the condition chooses.
/// If it chooses none, the result is *absent*, and so is all that is computed from it: such nodes
/// are neither checked nor run. Planning settles that, so a choice costs a run nothing.
struct Choice final : Operator {
  static constexpr int condition = 0;

  std::string name() const override { return "If"; }
  /// An absent result has an empty info, as an absent input has.
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  PartialInfo partial_info(PartialInfoList inputs, int output) const override;
  bool shapes_need(int input) const override { return input == condition; }
  bool reads(int input) const override { return input != condition; }
  OperatorPtr transposed(const Dims& order) const override;
  bool carries_layout(int input) const override { return input != condition; }

  /// The number of the input that is the result, if any is.
  std::optional<int> chosen(const InputViews& inputs) const;

  std::optional<int> if_true;
  std::optional<int> if_false;
  /// Thrown in place of choosing none.
  std::optional<Error> refusal{};
  bool has_one_rank = true;
};

/// Throws unless the tensor is one boolean.
bool is_true(const ConstTensorView& condition);

/// `x` where the condition is `truth`. Elsewhere it is absent, or an error if there is a `refusal`.
Value only_when(Value condition, bool truth, Value x, const std::optional<Error>& refusal = {});
/// `x`, and an error with this message unless the condition holds.
Value checked(Value condition, Value x, const std::string& message);

/// The value that is not chosen may be absent.
Value choose(Value condition, Value if_true, Value if_false);

}  // namespace muntin::ops
