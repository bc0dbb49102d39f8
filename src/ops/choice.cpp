#include "ops/choice.hpp"

#include "core/error.hpp"
#include "core/tensor_views.hpp"

namespace muntin::ops {

bool is_true(const ConstTensorView& condition) {
  require(condition.type() == DataType::Bool && condition.info().elements() == 1,
          "the condition must be one boolean, not {}", condition.info());
  return *data_of<std::uint8_t>(condition) != 0;
}

std::optional<int> Choice::chosen(const InputViews& inputs) const {
  if (!inputs.has(condition)) return std::nullopt;
  const std::optional<int> input = is_true(inputs[condition]) ? if_true : if_false;
  if (!input && refusal) throw Error(*refusal);
  return input;
}

InfoList Choice::infer(const InputViews& inputs) const {
  const std::optional<int> input = chosen(inputs);
  return {input ? inputs.info(*input) : TensorInfo()};
}

void Choice::evaluate(const InputViews& inputs, Results outputs) const {
  if (const std::optional<int> input = chosen(inputs)) copy_elements(inputs[*input], outputs[0]);
}

PartialInfo Choice::partial_info(PartialInfoList inputs, int /*output*/) const {
  const PartialInfo& first = inputs[1];
  if (first.shape == inputs.back().shape) return first;
  return PartialInfo::of_rank(first.type, has_one_rank ? first.rank() : std::nullopt);
}

OperatorPtr Choice::transposed(const Dims& /*order*/) const {
  return has_one_rank ? std::make_shared<Choice>(*this) : nullptr;
}

Value only_when(Value condition, bool truth, Value x, const std::optional<Error>& refusal) {
  Choice choice;
  (truth ? choice.if_true : choice.if_false) = 1;
  choice.refusal = refusal;
  return emit(std::move(choice), {condition, x});
}

Value checked(Value condition, Value x, const std::string& message) {
  if (!condition.is_constant()) {
    return only_when(condition, true, x, Error(ErrorCode::InvalidArgument, message));
  }
  require(is_true(condition.data()), "{}", message);
  return x;
}

Value choose(Value condition, Value if_true, Value if_false) {
  require(if_true.type() == if_false.type(), "its branches give different types: {} and {}",
          if_true.type(), if_false.type());
  Choice choice;
  choice.if_true = 1;
  choice.if_false = 2;
  choice.has_one_rank = if_true.partial_info().rank() == if_false.partial_info().rank();
  return emit(std::move(choice), {condition, if_true, if_false});
}

}  // namespace muntin::ops
