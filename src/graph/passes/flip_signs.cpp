#include <algorithm>
#include <numeric>

#include "graph/passes.hpp"
#include "ops/concat.hpp"
#include "ops/convolution.hpp"
#include "ops/elements.hpp"
#include "ops/integer.hpp"
#include "ops/pad.hpp"

namespace muntin::graph {
namespace {

constexpr std::uint8_t sign_bit = 0x80;
/// A larger constant is not worth a copy.
constexpr Index most_flipped_elements = 4096;

/// How many of a node's first inputs may change their sign, and whether the results must follow.
/// With none, its results cannot change either.
struct Freedom {
  std::size_t inputs = 0;
  bool ties_results = false;
};

Freedom freedom_of(const Node& node) {
  const ops::Operator& op = *node.op;
  if (const auto* product = op.as<ops::IntegerGemm>()) {
    // A depthwise kernel has one type.
    const auto* convolution = product->gemm->as<ops::Convolution>();
    return {1, convolution != nullptr && convolution->groups > 1};
  }
  if (op.as<ops::Quantize>() || op.as<ops::Dequantize>() || op.as<ops::Lookup>()) return {1, false};
  if (const auto* quantized = op.as<ops::Quantized>()) return {quantized->sources.size(), true};
  if (op.as<ops::Concat>()) return {node.inputs.size(), true};
  if (op.as<ops::Pad>())
    return node.inputs.size() > 2 && node.inputs[2] != no_value ? Freedom{3, true} : Freedom{};
  return op.properties().selects_elements ? Freedom{1, true} : Freedom{};
}

/// The values that can change their sign. Those that must do so together form a set, which one
/// value that cannot holds back.
std::vector<bool> flippable_values(const Graph& graph, DataType type) {
  const auto fixed = static_cast<ValueId>(graph.values.size());
  std::vector<ValueId> parents(graph.values.size() + 1);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root = [&](ValueId value) {
    while (parents[value] != value) value = parents[value] = parents[parents[value]];
    return value;
  };
  const auto has_type = [&](ValueId value) {
    return value != no_value && graph.values[value].partial_info.type == type;
  };
  const auto join = [&](ValueId value, ValueId other) {
    if (has_type(value)) parents[root(value)] = root(other);
  };

  for (const ValueId value : graph.inputs) join(value, fixed);
  for (const ValueId value : graph.outputs) join(value, fixed);
  for (const Node& node : graph.nodes) {
    const auto [free, ties_results] = freedom_of(node);
    const ValueId data = free > 0 && has_type(node.inputs[0]) ? node.inputs[0] : fixed;
    for (std::size_t i = 0; i < node.inputs.size(); ++i)
      join(node.inputs[i], i < free ? data : fixed);
    if (free > 0 && !ties_results) continue;
    for (const ValueId value : node.outputs) join(value, data);
  }
  for (ValueId value = 0; value < fixed; ++value) {
    const std::optional<Tensor>& constant = graph.values[value].constant;
    if (constant && constant->info().elements() > most_flipped_elements) join(value, fixed);
  }

  std::vector<bool> flips(graph.values.size());
  for (ValueId value = 0; value < fixed; ++value)
    flips[value] = has_type(value) && root(value) != root(fixed);
  return flips;
}

/// Restates what has one sign with the other.
struct Flip {
  void operator()(std::int32_t& value) const { value += type == DataType::U8 ? 128 : -128; }

  void operator()(ops::Encoding& encoding) const {
    encoding.type = type;
    (*this)(encoding.zero_point);
  }

  void operator()(ValueRecord& value) const {
    value.partial_info.type = type;
    if (!value.constant) return;
    const Tensor flipped(TensorInfo(value.constant->shape(), type));
    std::transform(data_of<std::uint8_t>(*value.constant),
                   data_of<std::uint8_t>(*value.constant) + flipped.info().elements(),
                   data_of<std::uint8_t>(flipped),
                   [](std::uint8_t byte) { return byte ^ sign_bit; });
    value.constant = flipped;
  }

  /// For an operator whose data or result changes.
  ops::OperatorPtr operator()(const ops::OperatorPtr& op, bool data, bool result) const {
    if (const auto* product = op->as<ops::IntegerGemm>()) {
      auto copy = std::make_shared<ops::IntegerGemm>(*product);
      if (data) (*this)(copy->data_zero_point);
      if (result && copy->stage) {
        (*this)(copy->stage->encoding);
        (*this)(copy->stage->min);
        (*this)(copy->stage->max);
      }
      return copy;
    }
    if (const auto* quantized = op->as<ops::Quantized>()) {
      auto copy = std::make_shared<ops::Quantized>(*quantized);
      std::ranges::for_each(copy->sources, *this);
      (*this)(copy->result);
      return copy;
    }
    if (const auto* lookup = op->as<ops::Lookup>()) {
      ops::Lookup::Table table;
      for (std::size_t byte = 0; byte < table.size(); ++byte)
        table[byte] = lookup->table[data ? byte ^ sign_bit : byte] ^ (result ? sign_bit : 0);
      return std::make_shared<ops::Lookup>(result ? type : lookup->type, table);
    }
    if (const auto* quantize = op->as<ops::Quantize>()) return with_other_sign(*quantize);
    if (const auto* dequantize = op->as<ops::Dequantize>()) return with_other_sign(*dequantize);
    return op;
  }

  template <class Op>
  ops::OperatorPtr with_other_sign(Op op) const {
    (*this)(op.encoding);
    return std::make_shared<Op>(op);
  }

  DataType type;
};

}  // namespace

Graph flip_signs(Graph graph, DataType type) {
  const std::vector<bool> flips =
      flippable_values(graph, type == DataType::U8 ? DataType::S8 : DataType::U8);
  const auto first_flips = [&](const std::vector<ValueId>& values) {
    return !values.empty() && values[0] != no_value && flips[values[0]];
  };
  const Flip flip{type};
  for (Node& node : graph.nodes) {
    const bool data = first_flips(node.inputs);
    const bool result = first_flips(node.outputs);
    if (data || result) node.op = flip(node.op, data, result);
  }
  for (std::size_t value = 0; value < flips.size(); ++value) {
    if (flips[value]) flip(graph.values[value]);
  }
  return graph;
}

}  // namespace muntin::graph
