#include <algorithm>

#include "graph/passes.hpp"
#include "graph/quantized/fusion.hpp"
#include "graph/rewrite.hpp"
#include "ops/arithmetic.hpp"
#include "ops/concat.hpp"
#include "ops/generators.hpp"
#include "ops/integer.hpp"
#include "ops/matmul.hpp"
#include "ops/pad.hpp"
#include "ops/pooling.hpp"
#include "ops/reduction.hpp"
#include "ops/reshape.hpp"
#include "ops/resize.hpp"
#include "ops/softmax.hpp"
#include "ops/unary.hpp"

namespace muntin::graph {
namespace {

using ops::Encoding;
using ops::Value;
using ops::ValueList;

/// A Quantize moves before a Concat of this many parts at most, since each reader gets its own
/// copy.
constexpr std::size_t most_quantized_parts = 64;

/// How many of a node's inputs are quantized values, if it has a kernel for them.
int quantized_inputs(const Producer<ops::Operator>& node) {
  const ops::Operator& op = *node.op;
  if (const auto* arithmetic = op.as<ops::Arithmetic>()) {
    return arithmetic->operation == ArithmeticOperation::Power ? 0 : 2;
  }
  if (op.as<ops::MatMul>()) return node[ops::GemmLike::bias] ? 0 : 2;
  const auto* pool = op.as<ops::Pool>();
  const auto* reduce = op.as<ops::Reduce>();
  const auto* resize = op.as<ops::Resize>();
  const bool blends =
      (pool != nullptr && pool->sliding.rank() <= 2 && pool->kind != ops::Pool::Kind::Max) ||
      (reduce != nullptr && reduce->reduction == Reduction::Mean) ||
      (resize != nullptr && resize->filter == ops::Resize::Filter::Linear && resize->is_plain());
  return blends || op.as<ops::Softmax>() ? 1 : 0;
}

/// Copies a graph. Each Dequantize is put off past the nodes that only select, and each Quantize
/// takes in as much as it can of what lies between it and the Dequantizes before.
class Fusion {
 public:
  explicit Fusion(Builder& graph) : graph_(graph) {}

  ValueList add(const Node& node, const ValueList& inputs) {
    if (const auto* quantize = node.op->as<ops::Quantize>()) {
      return quantized_from(inputs[0], quantize->encoding, node.origin);
    }
    const Producer<ops::Dequantize> data(graph_, inputs[0]);
    if (data && node.op->as<ops::ShapeOf>()) return ops::shape_of(data[0]);
    const ValueList quantized = data && node.op->properties().selects_elements
                                    ? as_quantized(*node.op, inputs, data.op->encoding)
                                    : ValueList();
    if (quantized.empty()) return graph_.add_node(node.op, inputs, std::ssize(node.outputs));
    ValueList results = graph_.add_node(node.op, quantized, std::ssize(node.outputs));
    graph_.set_origin(data.origin);
    for (Value& result : results) result = ops::emit(*data.op, {result});
    return results;
  }

 private:
  /// The inputs of a node that only selects, if all that it selects from have this encoding.
  ValueList as_quantized(const ops::Operator& op, ValueList inputs, const Encoding& encoding) {
    for (Value& input : std::span(inputs).first(op.as<ops::Concat>() ? inputs.size() : 1)) {
      const Producer<ops::Dequantize> source(graph_, input);
      if (!source || source.op->encoding != encoding) return {};
      input = source[0];
    }
    if (!op.as<ops::Pad>()) return inputs;
    const std::optional<Tensor> filler = real_constant(graph_, inputs[2]);
    if (!filler || filler->info().elements() != 1) return {};
    const float real = filler->values<float>()[0];
    inputs[2] = inputs[0].literal(encoding.quantize(real));
    return encoding.dequantize(encoding.quantize(real)) == real ? inputs : ValueList();
  }

  Value as_quantized(Value real, const Wanted& wanted) {
    Producer<ops::Operator> node(graph_, real);
    const int count = node ? quantized_inputs(node) : 0;
    std::vector<Encoding> sources;
    for (Value& input : std::span(node.inputs).first(count)) {
      const Producer<ops::Dequantize> source(graph_, input);
      if (!source) return {};
      // The kernels take one type, so quantized values of the other are moved by 128 first.
      const Encoding& own = source.op->encoding;
      const Encoding& result = wanted.encoding;
      sources.push_back({result.type, own.scale, own.zero_point - own.least() + result.least()});
      input = own.type == result.type ? source[0] : as_lookup(graph_, input, sources.back());
      if (!input) return {};
    }
    if (sources.empty()) return {};
    graph_.set_origin(node.origin);
    return clamped(ops::emit(ops::Quantized(node.op, sources, wanted.encoding), node.inputs),
                   wanted);
  }

  /// A default value if no integer operator gives them.
  Value fused_quantized(Value real, const Encoding& encoding) {
    if (const Value quantized = as_lookup(graph_, real, encoding)) return quantized;
    Wanted wanted{encoding, encoding.least(), encoding.most()};
    const Producer<ops::Unary> clamp(graph_, real);
    if (clamp && clamp.op->activation.function == Activation::Function::Clamp) {
      const Activation& bounds = clamp.op->activation;
      wanted = {encoding, encoding.quantize(bounds.alpha), encoding.quantize(bounds.beta)};
      real = clamp[0];
    }
    const Value product = as_integer_gemm(graph_, real, wanted);
    return product ? product : as_quantized(real, wanted);
  }

  Value quantized_from(Value real, const Encoding& encoding, const OriginPtr& origin) {
    const auto directly = [&](Value part) {
      graph_.set_origin(origin);
      const Value quantized = fused_quantized(part, encoding);
      return quantized ? quantized : ops::emit(ops::Quantize(encoding), {part});
    };
    const Node* producer = graph_.producer(real);
    if (producer != nullptr && producer->inputs.size() > most_quantized_parts) {
      return ops::emit(ops::Quantize(encoding), {real});
    }
    Producer<ops::Operator> node(graph_, real);
    const bool joins = node && node.op->as<ops::Concat>();
    if (!joins && !(node && node.op->as<ops::Reshaping>())) return directly(real);
    for (Value& part : std::span(node.inputs).first(joins ? node.inputs.size() : 1)) {
      part = directly(part);
    }
    graph_.set_origin(node.origin);
    return graph_.add_node(node.op, node.inputs, 1)[0];
  }

  Builder& graph_;
};

}  // namespace

Graph fuse_quantized(const Graph& graph) {
  const auto is_quantization = [](const Node& node) {
    return node.op->as<ops::Quantize>() || node.op->properties().dequantizes;
  };
  if (std::ranges::none_of(graph.nodes, is_quantization)) return graph;
  return rebuild(graph, [](Builder& builder, const Node& node, const ValueList& inputs) {
    return Fusion(builder).add(node, inputs);
  });
}

}  // namespace muntin::graph
