#include "ops/choice.hpp"

#include "core/error.hpp"
#include "core/tensors.hpp"

namespace muntin::ops {

bool is_true(const ConstTensorView& condition) {
  require(condition.type() == DataType::Bool && condition.info().elements() == 1,
          "the condition must be one boolean, not {}", condition.info());
  return *data_of<std::uint8_t>(condition) != 0;
}

std::optional<int> Choice::chosen(const Operands& inputs) const {
  if (!inputs.has(condition)) return std::nullopt;
  const std::optional<int> input = is_true(inputs[condition]) ? if_true : if_false;
  if (!input && refusal) throw Error(*refusal);
  return input;
}

Infos Choice::infer(const Operands& inputs) const {
  const std::optional<int> input = chosen(inputs);
  return {input ? inputs.info(*input) : TensorInfo()};
}

void Choice::evaluate(const Operands& inputs, Results outputs) const {
  if (const std::optional<int> input = chosen(inputs)) copy_elements(inputs[*input], outputs[0]);
}

Outline Choice::outline(Outlines inputs, int /*output*/) const {
  const Outline& first = inputs[1];
  if (first.shape == inputs.back().shape) return first;
  return Outline::of_rank(first.type, has_one_rank ? first.rank() : std::nullopt);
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

Value choose(Value condition, Value if_true, Value if_false) {
  require(if_true.type() == if_false.type(), "its branches give different types: {} and {}",
          if_true.type(), if_false.type());
  Choice choice;
  choice.if_true = 1;
  choice.if_false = 2;
  choice.has_one_rank = if_true.outline().rank() == if_false.outline().rank();
  return emit(std::move(choice), {condition, if_true, if_false});
}

}  // namespace muntin::ops
