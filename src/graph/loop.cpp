#include "graph/loop.hpp"

#include <limits>

#include "ops/arithmetic.hpp"
#include "ops/reshape.hpp"

namespace muntin::graph {
namespace {

ops::Value as_scalar(ops::Value x, DataType type, std::string_view role) {
  require(x.type() == type, "{} must be {}, not {}", role, type, x.type());
  return x.partial_info().rank() == 0 ? x : ops::reshape(x, Shape{});
}

}  // namespace

ops::InfoList Loop::infer(const ops::InputViews& /*inputs*/) const {
  fail(ErrorCode::Unsupported, "only a run tells a loop's shapes");
}

void Loop::evaluate(const ops::InputViews& /*inputs*/, ops::Results /*results*/) const {
  fail(ErrorCode::Unsupported, "only a session runs a loop");
}

Graph with_bodies(Graph graph, const std::function<Graph(const Graph&)>& pass) {
  for (Node& node : graph.nodes) {
    const Loop* loop = node.op->as<Loop>();
    if (loop == nullptr) continue;
    auto changed = std::make_shared<Loop>(*loop);
    changed->body =
        at_node(*node.origin, [&] { return std::make_shared<Graph>(pass(*loop->body)); });
    node.op = std::move(changed);
  }
  return graph;
}

LoopBuilder::LoopBuilder(Builder& outer, ops::Value count, ops::Value condition)
    : outer_(outer), body_(outer, [this] {
        constexpr Index per_iteration = 0x14057b7ef767814f;
        const ops::Value key = capture(outer_.random_key());
        return key + iteration() * key.literal(Dims{per_iteration});
      }) {
  if (!count) count = outer.add_constant(scalar_tensor(std::numeric_limits<Index>::max()));
  if (!condition) condition = outer.add_constant(scalar_tensor(true));
  add_input(as_scalar(count, DataType::S64, "the trip count"), {DataType::S64, Shape{}});
  const ops::PartialInfo truth{DataType::Bool, Shape{}};
  add_output(add_input(as_scalar(condition, DataType::Bool, "the condition"), truth),
             {truth, Loop::condition});
}

ops::Value LoopBuilder::add_input(ops::Value outer, const ops::PartialInfo& partial_info) {
  const ops::Value input = body_.add_input(partial_info);
  positions_.emplace(input.id(), std::ssize(inputs_));
  inputs_.push_back(outer);
  return input;
}

int LoopBuilder::add_output(ops::Value value, const Loop::Output& output) {
  outputs_.push_back(value);
  op_.outputs.push_back(output);
  return static_cast<int>(outputs_.size() - 1);
}

ops::Value LoopBuilder::capture(ops::Value value) {
  if (!value) return {};
  ops::Value& inner = captured_[value.id()];
  if (inner) return inner;
  return inner = value.is_constant() ? body_.share_constant(*outer_.stored(value.id()))
                                     : add_input(value, value.partial_info());
}

ops::Value LoopBuilder::start_from(ops::Value initial, bool keeps_rank) {
  const ops::PartialInfo first = initial.partial_info();
  return add_input(initial,
                   ops::PartialInfo::of_rank(first.type, keeps_rank ? first.rank() : std::nullopt));
}

int LoopBuilder::carry(ops::Value next, ops::Value variable) {
  require(next.type() == variable.type(), "a value of its body starts as {}, but becomes {}",
          variable.type(), next.type());
  return add_output(next, {variable.partial_info(), positions_.at(variable.id())});
}

int LoopBuilder::collect(ops::Value part, const Shape& empty_shape) {
  const std::optional<int> rank = part.partial_info().rank();
  const bool fits = rank.value_or(empty_shape.rank()) == empty_shape.rank();
  return add_output(part, {.partial_info = ops::PartialInfo::of_rank(part.type(), rank),
                           .empty_shape = fits ? empty_shape : Shape::filled(*rank, 0)});
}

int LoopBuilder::stack(ops::Value item, const Shape& declared) {
  const ops::PartialInfo known = item.partial_info();
  const bool is_known = known.is_static() || (known.shape && declared.rank() == 0);
  Shape empty = concatenated({0}, is_known ? *known.shape : declared);
  for (Index& size : empty) size = std::max<Index>(size, 0);
  return collect(ops::unsqueeze(item, {0}), empty);
}

ops::ValueList LoopBuilder::finish(ops::Value goes_on) && {
  if (goes_on) outputs_[0] = as_scalar(goes_on, DataType::Bool, "the body's condition");
  for (const ops::Value output : outputs_) body_.add_output(output);
  op_.body = std::make_shared<Graph>(std::move(body_).finish());
  return outer_.add_node(std::make_shared<Loop>(std::move(op_)), inputs_,
                         static_cast<int>(outputs_.size()));
}

}  // namespace muntin::graph
