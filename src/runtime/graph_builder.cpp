#include "muntin/graph_builder.hpp"

#include "core/tensor_views.hpp"
#include "graph/builder.hpp"
#include "ops/registry.hpp"
#include "runtime/model_state.hpp"

namespace muntin {
namespace {

void check_new_name(std::string_view role, const std::vector<TensorSpec>& specs,
                    const std::string& name) {
  require(!name.empty(), "an {} needs a name", role);
  require(std::ranges::count(specs, name, &TensorSpec::name) == 0,
          "there is already an {} called \"{}\"", role, name);
}

void check_plain_type(DataType type) {
  require(type != DataType::Unknown, "the tensor's data type is not set");
  if (is_quantized(type)) fail(ErrorCode::Unsupported, "a graph cannot hold {} tensors", type);
}

}  // namespace

class GraphBuilder::State {
 public:
  Value wrap(ops::Value value) const {
    Value wrapped;
    wrapped.graph_ = this;
    wrapped.id_ = value.id();
    return wrapped;
  }

  ops::Value unwrap(Value value) {
    if (value.graph_ == nullptr) return {};
    require(value.graph_ == this && builder.contains(value.id_),
            "a value belongs to another GraphBuilder");
    return {builder, value.id_};
  }

  /// Runs a call that may allocate a tensor.
  template <class Action>
  decltype(auto) serve(const Action& action) const {
    const CallScope call(budget);
    return with_memory_errors(action);
  }

  const std::shared_ptr<MemoryBudget> budget = std::make_shared<runtime::ModelBudget>();
  graph::Builder builder;
  /// All but its graph.
  graph::Network network{.summary = {.format = "GraphBuilder"}};
  int nodes = 0;
};

GraphBuilder::GraphBuilder() : state_(std::make_unique<State>()) {}
GraphBuilder::GraphBuilder(GraphBuilder&&) noexcept = default;
GraphBuilder& GraphBuilder::operator=(GraphBuilder&&) noexcept = default;
GraphBuilder::~GraphBuilder() = default;

GraphBuilder::Value GraphBuilder::input(std::string name, DataType type, const Shape& shape) {
  check_new_name("input", state_->network.inputs, name);
  check_plain_type(type);
  require(std::ranges::all_of(shape, [](Index size) { return size >= Shape::dynamic; }),
          "the shape {} has a negative size", shape);
  state_->network.inputs.push_back({std::move(name), type, shape});
  return state_->wrap(state_->builder.add_input({type, shape}));
}

GraphBuilder::Value GraphBuilder::constant(const ConstTensorView& tensor) {
  check_plain_type(tensor.type());
  require(tensor.data() != nullptr || tensor.info().elements() == 0, "the constant has no memory");
  const ops::Value value =
      state_->serve([&] { return state_->builder.share_constant(Tensor::copy_of(tensor)); });
  state_->network.summary.weight_bytes += tensor.info().bytes();
  return state_->wrap(value);
}

GraphBuilder::Value GraphBuilder::integers(const std::vector<Index>& values) {
  return constant({values.data(), {std::ssize(values)}});
}

GraphBuilder::Value GraphBuilder::add(std::string_view op, const std::vector<Value>& inputs,
                                      std::vector<Attribute> attributes) {
  return add_many(op, 1, inputs, std::move(attributes))[0];
}

std::vector<GraphBuilder::Value> GraphBuilder::add_many(std::string_view op, int results,
                                                        const std::vector<Value>& inputs,
                                                        std::vector<Attribute> attributes) {
  const graph::Origin origin{std::string(op), text("node {}", state_->nodes)};
  state_->builder.set_origin(origin);
  std::vector<Value> values;
  const auto define = [&] {
    require(results >= 1, "a node has at least one result, not {}", results);
    ops::Call call{state_->builder, {}, ops::Attributes(std::move(attributes)), results};
    for (const Value input : inputs) call.inputs.push_back(state_->unwrap(input));
    for (const ops::Value result : ops::define(op, call)) values.push_back(state_->wrap(result));
  };
  state_->serve([&] { graph::at_node(origin, define); });
  ++state_->nodes;
  ++state_->network.summary.operators[origin.type];
  return values;
}

void GraphBuilder::output(std::string name, Value value) {
  check_new_name("output", state_->network.outputs, name);
  const ops::Value result = state_->unwrap(value);
  require(static_cast<bool>(result), "the output \"{}\" has no value", name);
  state_->builder.add_output(result);
  state_->network.outputs.push_back({std::move(name), result.type(), result.partial_info().shape});
}

Model GraphBuilder::build() const {
  require(!state_->network.outputs.empty(), "the graph has no outputs");
  return state_->serve([&] {
    graph::Network network = state_->network;
    state_->builder.complete(network);
    return Model(std::make_shared<Model::State>(std::move(network)));
  });
}

}  // namespace muntin
