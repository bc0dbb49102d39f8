#include "runtime/inference.hpp"

#include "core/memory_budget.hpp"
#include "core/tensor_views.hpp"
#include "ops/choice.hpp"

namespace muntin::runtime {

namespace {

/// The passes relied on the partial shape, and so does whoever provides an output's memory.
void check_partial_info(const TensorInfo& result, const ops::PartialInfo& partial_info) {
  const int rank = partial_info.rank().value_or(result.rank());
  require(result.rank() == rank, "its result has the shape {}, but rank {} was expected",
          result.shape(), rank);
  require(storage_type(result.type()) == storage_type(partial_info.type),
          "its result is {}, but {} was expected", result.type(), partial_info.type);
}

}  // namespace

Inference::Inference(const graph::Graph& graph, const Staging& staging, const Stage& stage,
                     std::span<const ConstTensorView> imports)
    : graph_(graph), staging_(staging) {
  tensors_.reserve(imports.size() + stage.end_node - stage.first_node);
  for (std::size_t i = 0; i < imports.size(); ++i) {
    if (imports[i].info().empty()) continue;
    MemoryBudget::check_size(imports[i].info());
    tensors_.emplace(stage.imports[i].value, stage.imports[i].is_watched
                                                 ? Tensor::copy_of(imports[i])
                                                 : Tensor(nullptr, densified(imports[i].info())));
  }
}

ValueId Inference::source_of(ValueId value) const {
  const auto found = chosen_.find(value);
  return found == chosen_.end() ? value : found->second;
}

const Tensor& Inference::operator[](ValueId value) const {
  static const Tensor absent;
  if (value == graph::no_value) return absent;
  value = source_of(value);
  if (const auto found = tensors_.find(value); found != tensors_.end()) return found->second;
  const std::optional<Tensor>& constant = graph_.values[value].constant;
  return constant ? *constant : absent;
}

ops::InputViews Inference::views_of(const graph::Node& node) {
  operands_.clear();
  for (const ValueId input : node.inputs) operands_.push_back((*this)[input]);
  return operands_;
}

std::optional<ops::InfoList> Inference::infer(int index) {
  const graph::Node& node = graph_.nodes[index];
  const ops::InputViews operands = views_of(node);
  if (const auto* choice = node.op->as<ops::Choice>()) {
    const std::optional<int> input = choice->chosen(operands);
    if (input) chosen_.emplace(node.outputs[0], source_of(node.inputs[*input]));
    return std::nullopt;
  }
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (node.inputs[i] != graph::no_value && !operands.has(i)) return std::nullopt;
  }

  for (int i = 0; i < std::ssize(operands); ++i) {
    // Past the builder's own check, a choice can bring weights here, which may be unaligned.
    if (!operands.has(i) || !node.op->shapes_need(i)) continue;
    require(is_aligned(operands[i]), "input {} must be a list, not of shape {}", i,
            operands.shape(i));
  }
  ops::InfoList infos = node.op->infer(operands);
  for (std::size_t i = 0; i < infos.size(); ++i) {
    MemoryBudget::check_size(infos[i]);
    check_partial_info(infos[i], graph_.values[node.outputs[i]].partial_info);
  }
  if (staging_.is_shape_arithmetic[index]) {
    const std::vector<Tensor> results = graph::evaluate(*node.op, operands, infos);
    for (std::size_t i = 0; i < infos.size(); ++i) tensors_.emplace(node.outputs[i], results[i]);
    return std::nullopt;
  }
  for (std::size_t i = 0; i < infos.size(); ++i) {
    tensors_.try_emplace(node.outputs[i], nullptr, infos[i]);
  }
  return infos;
}

}  // namespace muntin::runtime
