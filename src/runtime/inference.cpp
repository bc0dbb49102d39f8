#include "runtime/inference.hpp"

#include "core/memory_budget.hpp"
#include "core/tensor_views.hpp"
#include "graph/folding.hpp"
#include "ops/choice.hpp"

#include <algorithm>
#include <cstring>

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

/// A list, such as of positions, or next to nothing.
bool is_short(const TensorInfo& info) {
  constexpr Index few = 256;
  constexpr Index longest = Index{64} << 10;
  return info.elements() <= few ||
         (info.elements() <= longest && info.elements() == std::ranges::max(info.shape()));
}

bool are_known_to_be_equal(const Tensor& a, const Tensor& b) {
  return a.data() != nullptr && b.data() != nullptr && a.info() == b.info() &&
         std::memcmp(a.data(), b.data(), a.info().bytes()) == 0;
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
  if (value == graph::no_value) return absent_;
  value = source_of(value);
  if (const auto found = tensors_.find(value); found != tensors_.end()) return found->second;
  const std::optional<Tensor>& constant = graph_.values[value].constant;
  return constant ? *constant : absent_;
}

ops::InputViews Inference::views_of(const graph::Node& node) {
  operands_.clear();
  for (const ValueId input : node.inputs) operands_.push_back((*this)[input]);
  return operands_;
}

const Compact* Inference::compact(ValueId value) const {
  const auto found = compact_.find(source_of(value));
  return found != compact_.end() ? &found->second : nullptr;
}

bool Inference::compute_compactly(const graph::Node& node, const TensorInfo& result) {
  std::vector<Compact> inputs;
  for (const ValueId input : node.inputs) {
    const Tensor& tensor = (*this)[input];
    const Compact* known =
        inputs.empty() || node.op->properties().is_elementwise ? compact(input) : nullptr;
    if (known == nullptr && tensor.data() == nullptr && !tensor.info().empty()) return false;
    inputs.push_back(known != nullptr ? *known : Compact::of(tensor));
  }
  const std::optional<Compact> found = evaluate_compactly(*node.op, inputs, result);
  if (!found) return false;
  compact_.emplace(node.outputs[0], *found);
  tensors_.try_emplace(node.outputs[0], nullptr, result);
  return true;
}

bool Inference::have_same_elements(ValueId a, ValueId b) const {
  if (source_of(a) == source_of(b)) return true;
  const Compact* first = compact(a);
  const Compact* second = compact(b);
  if (first == nullptr || second == nullptr) return are_known_to_be_equal((*this)[a], (*this)[b]);
  return first->region.offset == second->region.offset &&
         first->region.info == second->region.info &&
         are_known_to_be_equal(first->list, second->list);
}

bool Inference::reuse_equal_node(const graph::Node& node, const ops::InfoList& infos) {
  const auto is_equal = [&](const graph::Node* other) {
    return (*this)[other->outputs[0]].info() == infos[0] && other->outputs.size() == infos.size() &&
           node.op->equals(*other->op) &&
           std::ranges::equal(node.inputs, other->inputs,
                              [&](ValueId a, ValueId b) { return have_same_elements(a, b); });
  };
  const auto found = std::ranges::find_if(candidates_, is_equal);
  if (found == candidates_.end()) {
    // The bound keeps planning linear.
    constexpr std::size_t most_candidates = 64;
    if (candidates_.size() == most_candidates) candidates_.pop_front();
    candidates_.push_back(&node);
    return false;
  }
  for (std::size_t i = 0; i < infos.size(); ++i)
    chosen_.emplace(node.outputs[i], (*found)->outputs[i]);
  return true;
}

bool Inference::compute_now(int index, const ops::InputViews& operands,
                            const ops::InfoList& infos) {
  const graph::Node& node = graph_.nodes[index];
  bool is_cheap = std::ranges::all_of(infos, is_short);
  for (int i = 0; i < std::ssize(operands); ++i) {
    is_cheap =
        is_cheap && (!operands.has(i) || !node.op->reads(i) || operands[i].data() != nullptr);
  }
  if (!is_cheap && staging_.timings[index] == Staging::Timing::Either) {
    return (infos.size() == 1 && compute_compactly(node, infos[0])) ||
           reuse_equal_node(node, infos);
  }
  const std::vector<Tensor> results = graph::evaluate(*node.op, operands, infos);
  for (std::size_t i = 0; i < infos.size(); ++i) tensors_.emplace(node.outputs[i], results[i]);
  return true;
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
  if (staging_.timings[index] != Staging::Timing::InRun && compute_now(index, operands, infos))
    return std::nullopt;
  for (std::size_t i = 0; i < infos.size(); ++i) {
    tensors_.try_emplace(node.outputs[i], nullptr, infos[i]);
  }
  return infos;
}

}  // namespace muntin::runtime
