#include "ops/any_rank.hpp"

#include "ops/choice.hpp"
#include "ops/generators.hpp"
#include "ops/rearrangement.hpp"

namespace muntin::ops {
namespace {

/// Each may multiply the branches by nine.
constexpr Index most_inputs_without_rank = 3;

bool lacks_rank(Value x) { return x && !x.partial_info().rank(); }

ValueList branch_on_rank(const Call& original, Value x,
                         const std::function<ValueList(Call&)>& define) {
  const Value actual = shape_of(shape_of(x));
  ValueList results;
  Value has_branch;
  std::optional<Error> refusal;
  for (int rank = 0; rank <= max_rank; ++rank) {
    const Value applies = call("Equal", {actual, actual.literal(rank)});
    Call branch = original;
    for (Value& input : branch.inputs) {
      if (!input || input.is_constant()) continue;
      const Value gated = only_when(applies, true, input);
      input = input == x ? with_rank(gated, rank) : gated;
    }
    try {
      const ValueList own = define_at_any_rank(branch, define);
      results.resize(own.size());
      for (std::size_t i = 0; i < own.size(); ++i) {
        results[i] = results[i] ? choose(applies, own[i], results[i]) : own[i];
      }
      has_branch = has_branch ? call("Or", {has_branch, applies}) : applies;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::OutOfMemory) throw;
      refusal = error;
    }
  }
  if (!has_branch) throw Error(*refusal);
  for (Value& result : results) {
    if (result) result = checked(has_branch, result, "it does not take an input of this rank");
  }
  return results;
}

}  // namespace

Value with_rank(Value x, int rank) {
  return x.partial_info().rank() == rank ? x : emit(Transpose(identity_order(rank)), {x});
}

ValueList define_at_any_rank(Call& call, const std::function<ValueList(Call&)>& define) {
  const Index open = std::ranges::count_if(call.inputs, lacks_rank);
  if (open == 0 || open > most_inputs_without_rank) return define(call);
  const Call original = call;
  try {
    return define(call);
  } catch (const UnknownRank&) {
    call.attributes = {};
    return branch_on_rank(original, *std::ranges::find_if(original.inputs, lacks_rank), define);
  }
}

}  // namespace muntin::ops
