#include "graph/builder.hpp"

#include <algorithm>
#include <iterator>

#include "core/float16.hpp"
#include "core/memory_budget.hpp"
#include "core/tensor_views.hpp"
#include "graph/folding.hpp"
#include "graph/loop.hpp"
#include "ops/arithmetic.hpp"
#include "ops/cast.hpp"
#include "ops/choice.hpp"
#include "ops/reshape.hpp"

namespace muntin::graph {
namespace {

/// Arithmetic on 16-bit floats waits for `widen_floats`, which has it done in F32.
bool computes_in_16_bits(const ops::Operator& op, const ops::InfoList& outputs) {
  if (const auto* cast = op.as<ops::Cast>())
    return is_16_bit_float(cast->type) && !cast->is_explicit;
  const ops::Properties properties = op.properties();
  return !properties.selects_elements && !properties.reads_bits &&
         std::ranges::any_of(outputs, is_16_bit_float, &TensorInfo::type);
}

/// A large square matrix that is spread from lists is how a mask begins. Planning keeps that
/// linear in size.
bool begins_a_mask(const ops::Operator& op, const ops::InputViews& inputs,
                   const TensorInfo& output) {
  constexpr Index least_side = 512;
  const Shape& shape = output.shape();
  if (shape.rank() < 2 || shape[-1] < least_side || shape[-2] != shape[-1]) return false;
  const auto is_list = [&](const ConstTensorView& input) {
    return input.info().elements() <= shape[-1];
  };
  return !op.properties().is_compute_bound && std::ranges::all_of(inputs, is_list);
}

bool can_fold(const ops::Operator& op, const ops::ValueList& inputs, const ops::InputViews& views,
              const ops::InfoList& outputs) {
  const ops::Properties properties = op.properties();
  if (!properties.is_deterministic || properties.dequantizes) return false;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i] && op.reads(i) && !inputs[i].is_constant()) return false;
  }
  return !computes_in_16_bits(op, outputs) && !begins_a_mask(op, views, outputs[0]);
}

/// Weights stay where they lie in the model's file.
Tensor reshaped_constant(const Tensor& constant, const TensorInfo& info) {
  return {std::shared_ptr<void>(std::make_shared<Tensor>(constant), constant.data()), info};
}

std::vector<ops::PartialInfo> partial_outputs(const ops::Operator& op, const ops::ValueList& inputs,
                                              int outputs) {
  std::vector<ops::PartialInfo> known;
  for (const ops::Value input : inputs)
    known.push_back(input ? input.partial_info() : ops::PartialInfo());
  std::vector<ops::PartialInfo> partial_infos;
  partial_infos.reserve(outputs);
  for (int output = 0; output < outputs; ++output)
    partial_infos.push_back(op.partial_info(known, output));
  return partial_infos;
}

}  // namespace

ops::Value Builder::add_value(ValueRecord record) {
  ++*all_values_;
  graph_.values.push_back(std::move(record));
  return {*this, static_cast<ValueId>(graph_.values.size() - 1)};
}

ops::Value Builder::add_input(const ops::PartialInfo& partial_info) {
  const ops::Value input = add_value({partial_info});
  graph_.inputs.push_back(input.id());
  return input;
}

ops::Value Builder::add_state(const Tensor& initial, const ops::PartialInfo& partial_info) {
  const ops::Value state = add_value({partial_info});
  states_.emplace(state.id(), State{initial, state.id()});
  return state;
}

ops::Value Builder::random_key() {
  // Any large odd numbers keep the keys apart, since the operators hash them.
  constexpr Index per_run = 0x2545f4914f6cdd1d;
  constexpr Index per_level = 0x5851f42d4c957f2d;
  if (!key_) {
    const ops::Value first = first_key_ ? first_key_() : add_state({}, {DataType::S64, Shape{2}});
    if (!first_key_) set_state(first, first + first.literal(Dims{per_run}));
    key_ = first * first.literal(Dims{per_level});
  }
  return key_ + key_.literal(Dims{keys_++});
}

void Builder::complete(Network& network) const {
  Graph graph = graph_;
  for (const auto& [value, state] : states_) {
    graph.inputs.push_back(value);
    graph.outputs.push_back(state.next);
    network.states.push_back(state.initial);
  }
  network.graph = without_dead_code(std::move(graph));
}

ops::Value Builder::add_constant(Tensor tensor) {
  MemoryBudget::check_size(tensor.info());
  // Shape inference reads lists and scalars whenever shapes change, so they leave the file.
  return share_constant(tensor.info().rank() <= 1 ? Tensor::copy_of(tensor) : tensor);
}

ops::Value Builder::share_constant(const Tensor& tensor) {
  return add_value({.partial_info = {tensor.type(), tensor.shape()}, .constant = tensor});
}

const Tensor* Builder::stored(ValueId value) const {
  const std::optional<Tensor>& constant = graph_.values[value].constant;
  return constant ? &*constant : nullptr;
}

const Node* Builder::producer(ops::Value value) const {
  const std::optional<int> node = value ? graph_.values[value.id()].producer : std::nullopt;
  return node ? &graph_.nodes[*node] : nullptr;
}

ops::ValueList Builder::inputs_of(const Node& node) {
  ops::ValueList inputs;
  for (const ValueId input : node.inputs) inputs.emplace_back(*this, input);
  return inputs;
}

std::optional<std::vector<ConstTensorView>> Builder::static_views(
    const ops::Operator& op, const ops::ValueList& inputs) const {
  // Only planning knows what to do with an absent result, and only a run what a loop gives.
  if (op.as<ops::Choice>() != nullptr || op.as<Loop>() != nullptr) return std::nullopt;
  std::vector<ConstTensorView> operands(inputs.size());
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (!inputs[i]) continue;
    const ValueRecord& record = graph_.values[inputs[i].id()];
    if (!record.partial_info.is_static() || (op.shapes_need(i) && !record.constant))
      return std::nullopt;
    operands[i] = {record.constant ? record.constant->data() : nullptr,
                   TensorInfo(*record.partial_info.shape, record.partial_info.type)};
  }
  return operands;
}

ops::ValueList Builder::add_node(ops::OperatorPtr op, const ops::ValueList& inputs, int outputs) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const int rank = inputs[i] ? inputs[i].partial_info().rank().value_or(0) : 0;
    require(!op->shapes_need(i) || rank <= 1 || !inputs[i].is_constant(),
            "input {} must be a list, not of rank {}", i, rank);
  }
  std::vector<ops::PartialInfo> partial_infos;
  if (const auto operands = static_views(*op, inputs)) {
    const ops::InfoList infos = op->infer(*operands);
    if (can_fold(*op, inputs, *operands, infos)) {
      if (op->as<ops::Reshaping>() != nullptr && infos[0].rank() > 1) {
        return share_constant(reshaped_constant(*stored(inputs[0].id()), infos[0]));
      }
      ops::ValueList results;
      for (const Tensor& result : evaluate(*op, *operands, infos)) {
        results.push_back(share_constant(result));
      }
      return results;
    }
    for (const TensorInfo& info : infos) partial_infos.push_back({info.type(), info.shape()});
  } else {
    partial_infos = partial_outputs(*op, inputs, outputs);
  }

  Node node{.op = std::move(op), .origin = origin_};
  std::ranges::transform(inputs, std::back_inserter(node.inputs), &ops::Value::id);
  ops::ValueList results;
  for (const ops::PartialInfo& partial_info : partial_infos) {
    results.push_back(add_value({.partial_info = partial_info, .producer = graph_.nodes.size()}));
    node.outputs.push_back(results.back().id());
  }
  graph_.nodes.push_back(std::move(node));
  return results;
}

}  // namespace muntin::graph
