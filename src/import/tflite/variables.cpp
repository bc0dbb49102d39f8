#include "import/tflite/variables.hpp"

#include "ops/any_rank.hpp"
#include "ops/choice.hpp"
#include "ops/generators.hpp"

namespace muntin::tflite {

ops::Value Variables::read(const std::string& name, bool may_change) {
  if (values_.contains(name)) return values_.at(name);
  require(initial_.contains(name) && !states_.contains(name),
          "the variable \"{}\" is read before it has a value", name);
  const Tensor& initial = initial_.at(name);
  const Shape open = Shape::filled(initial.info().rank(), Shape::dynamic);
  return values_[name] = states_[name] =
             builder_.add_state(initial, {initial.type(), may_change ? open : initial.shape()});
}

Variables::Values Variables::all() {
  for (const auto& [name, initial] : initial_) read(name, true);
  return values_;
}

void Variables::finish() {
  for (const auto& [name, state] : states_) {
    builder_.set_origin(graph::Origin{"ASSIGN_VARIABLE", name});
    graph::at_node(*builder_.origin(), [&, first = state, next = values_.at(name)]() {
      require(next.type() == first.type(), "it starts as {}, but becomes {}", first.type(),
              next.type());
      ops::Value kept = ops::with_rank(next, first.rank());
      if (first.partial_info().is_static() && first.rank() > 0) {
        const ops::Value are_equal =
            ops::call("Equal", {ops::shape_of(kept), ops::shape_of(first)});
        kept = ops::checked(ops::call("ReduceMin", are_equal), kept,
                            text("its shape must stay {}", *first.partial_info().shape));
      }
      builder_.set_state(first, kept);
    });
  }
}

}  // namespace muntin::tflite
