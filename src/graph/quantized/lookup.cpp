#include <algorithm>

#include "core/scalar_arithmetic.hpp"
#include "graph/folding.hpp"
#include "graph/quantized/fusion.hpp"
#include "ops/arithmetic.hpp"
#include "ops/integer.hpp"
#include "ops/unary.hpp"

namespace muntin::graph {
namespace {

using ops::Lookup;
using ops::Value;

std::int32_t value_of_byte(int byte, DataType type) {
  return type == DataType::U8 ? byte : static_cast<std::int8_t>(byte);
}

/// Follows elementwise nodes back to the one tensor of quantized values that they all depend on.
class Tabulator {
 public:
  /// For each byte.
  using Reals = std::array<float, 256>;

  explicit Tabulator(Builder& graph) : graph_(graph) {}

  std::optional<Reals> tabulate(Value real) {
    if (--budget_ < 0) return std::nullopt;
    if (real.partial_info().elements() == 1) {
      if (const std::optional<Tensor> constant = real_constant(graph_, real)) {
        Reals reals;
        reals.fill(constant->values<float>()[0]);
        constant_rank_ = std::max(constant_rank_, constant->info().rank());
        return reals;
      }
    }
    if (const Producer<ops::Dequantize> node{graph_, real})
      return of_quantized(node[0], node.op->encoding);
    if (const Producer<ops::Unary> node{graph_, real}) {
      std::optional<Reals> reals = tabulate(node[0]);
      if (!reals) return std::nullopt;
      for (float& x : *reals) x = static_cast<float>(ops::activate(node.op->activation, x));
      return reals;
    }
    const Producer<ops::Arithmetic> node(graph_, real);
    std::optional<Reals> a = node ? tabulate(node[0]) : std::nullopt;
    const std::optional<Reals> b = a ? tabulate(node[1]) : std::nullopt;
    if (!b) return std::nullopt;
    std::ranges::transform(*a, *b, a->begin(),
                           [&](float x, float y) { return apply(node.op->operation, x, y); });
    return a;
  }

  /// Unless broadcasting against a constant raises their rank.
  Value quantized() const {
    return quantized_ && quantized_.partial_info().rank().value_or(0) >= constant_rank_ ? quantized_
                                                                                        : Value();
  }

 private:
  std::optional<Reals> of_quantized(Value quantized, const ops::Encoding& encoding) {
    if (quantized_ && quantized_ != quantized) return std::nullopt;
    quantized_ = quantized;
    Reals reals;
    for (int byte = 0; byte < 256; ++byte)
      reals[byte] = encoding.dequantize(value_of_byte(byte, encoding.type));
    return reals;
  }

  Builder& graph_;
  Value quantized_;
  int constant_rank_ = 0;
  /// How many more nodes may be visited, which keeps the pass linear.
  int budget_ = 32;
};

/// Adds no node for a table that changes nothing.
template <class Function>
Value look_up(Value quantized, DataType type, const Function& value_for_byte) {
  Lookup::Table table;
  bool is_identity = type == quantized.type();
  for (int byte = 0; byte < 256; ++byte) {
    table[byte] = static_cast<std::uint8_t>(value_for_byte(byte));
    is_identity = is_identity && table[byte] == byte;
  }
  return is_identity ? quantized : ops::emit(Lookup(type, table), {quantized});
}

}  // namespace

std::optional<Tensor> real_constant(Builder& graph, Value value) {
  if (value.is_constant()) {
    return value.type() == DataType::F32 ? std::optional(value.data()) : std::nullopt;
  }
  const Node* node = graph.producer(value);
  if (node == nullptr || !node->op->properties().dequantizes) return std::nullopt;
  std::vector<ConstTensorView> operands;
  for (const ValueId input : node->inputs) {
    if (graph.stored(input) == nullptr) return std::nullopt;
    operands.push_back(*graph.stored(input));
  }
  return evaluate(*node->op, operands, node->op->infer(operands))[0];
}

Value as_lookup(Builder& graph, Value real, const ops::Encoding& encoding) {
  Tabulator tabulator(graph);
  const std::optional<Tabulator::Reals> reals = tabulator.tabulate(real);
  if (!reals || !tabulator.quantized()) return {};
  return look_up(tabulator.quantized(), encoding.type,
                 [&](int byte) { return encoding.quantize((*reals)[byte]); });
}

Value clamped(Value quantized, const Wanted& wanted) {
  return look_up(quantized, quantized.type(), [&](int byte) {
    return std::min(std::max(value_of_byte(byte, quantized.type()), wanted.min), wanted.max);
  });
}

}  // namespace muntin::graph
