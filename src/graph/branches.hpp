#pragma once

#include <optional>

#include "graph/builder.hpp"
#include "ops/choice.hpp"

namespace muntin::graph {

/// Adds both sides of an If to the one graph. `add_branch(truth, gate)` returns a list, and must
/// pass whatever it reads from outside through `gate`. That makes it absent unless the branch is
/// taken, and so all that the branch computes, but for constants. `merge(a, b, choose)` makes one
/// result out of each side's.
template <class AddBranch, class Merge>
auto add_branches(Builder& builder, ops::Value condition, const AddBranch& add_branch,
                  const Merge& merge) {
  require(condition.type() == DataType::Bool, "the condition must be a boolean, not {}",
          condition.type());
  const auto add = [&](bool truth) {
    return add_branch(truth, [=](ops::Value x) {
      return !x || x.is_constant() || condition.is_constant() ? x
                                                              : ops::only_when(condition, truth, x);
    });
  };
  if (condition.is_constant()) return add(ops::is_true(condition.data()));

  // A branch may suit only other shapes than these. That is an error once it is taken.
  const OriginPtr origin = builder.origin();
  std::optional<Error> refusal;
  const auto try_branch = [&](bool truth) -> std::optional<decltype(add(truth))> {
    try {
      return add(truth);
    } catch (const Error& error) {
      const bool may_wait =
          error.code() == ErrorCode::InvalidArgument || error.code() == ErrorCode::Unsupported;
      if (refusal || !may_wait) throw;
      refusal = error;
      return std::nullopt;
    }
  };
  const auto if_true = try_branch(true);
  const auto if_false = try_branch(false);
  builder.set_origin(origin);
  const auto choose = [&](ops::Value a, ops::Value b) {
    return refusal ? ops::only_when(condition, if_true.has_value(), a, refusal)
                   : ops::choose(condition, a, b);
  };
  auto results = if_true ? *if_true : *if_false;
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = merge(results[i], if_false ? (*if_false)[i] : results[i], choose);
  }
  return results;
}

}  // namespace muntin::graph
