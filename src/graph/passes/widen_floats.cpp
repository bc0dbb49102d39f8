#include <algorithm>

#include "core/float16.hpp"
#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "ops/cast.hpp"
#include "ops/convolution.hpp"
#include "ops/gemm_like.hpp"

namespace muntin::graph {
namespace {

using ops::Value;
using ops::ValueList;

/// Smaller weights become F32, which costs little memory and suits every kernel and fusion.
constexpr Index least_narrow_weights = Index{16} << 10;

/// Whether the GEMM driver is to read this input, which widens it in registers.
bool is_large_gemm_weights(const ops::Operator& op, int input, Value stored) {
  if (input != ops::GemmLike::weights || op.as<ops::GemmLike>() == nullptr) return false;
  const auto* convolution = op.as<ops::Convolution>();
  if (convolution != nullptr && (convolution->groups != 1 || convolution->deconvolution))
    return false;
  return stored.is_constant() && stored.partial_info().elements() >= least_narrow_weights;
}

/// Copies a graph. A 16-bit value of it has up to two forms, each made when it is first wanted.
class Widening {
 public:
  explicit Widening(const Graph& source) : source_(source) {
    for (const Value leaf : copy_leaves(source, builder_)) forms_.push_back({.exact = leaf});
  }

  Graph run() && {
    for (const Node& node : source_.nodes) {
      builder_.set_origin(node.origin);
      at_node(*node.origin, [&] { copy(node); });
    }
    for (const ValueId output : source_.outputs) builder_.add_output(in_own_type(output));
    return std::move(builder_).finish();
  }

 private:
  struct Forms {
    /// In its own type, if that takes no rounding: an input, a weight, or a rearrangement of such.
    Value exact{};
    /// In F32.
    Value wide{};
  };

  DataType type_of(ValueId value) const { return source_.values[value].partial_info.type; }

  Value in_own_type(ValueId value) {
    const auto& [exact, wide] = forms_[value];
    if (exact) return exact;
    if (const Node* producer = builder_.producer(wide)) builder_.set_origin(producer->origin);
    return rounded(wide, type_of(value));
  }

  Value widened(ValueId value) {
    auto& [exact, wide] = forms_[value];
    if (!wide) wide = is_16_bit_float(type_of(value)) ? ops::cast(exact, DataType::F32) : exact;
    return wide;
  }

  static Value rounded(Value x, DataType type) { return ops::emit(ops::Cast(type, true), {x}); }

  /// So a table of embeddings, or a cache that only grows, is not widened as a whole.
  bool only_moves_exact_values(const Node& node) const {
    const auto is_exact = [&](ValueId input) { return input == no_value || forms_[input].exact; };
    return node.op->properties().moves_elements && std::ranges::all_of(node.inputs, is_exact);
  }

  ValueList inputs_for(const Node& node) {
    const ops::Operator& op = *node.op;
    const bool keeps_types = op.properties().reads_bits || only_moves_exact_values(node);
    ValueList inputs(node.inputs.size());
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const ValueId input = node.inputs[i];
      if (input == no_value) continue;
      const Value exact = forms_[input].exact;
      const bool stays =
          keeps_types || (exact && !op.reads(i)) || is_large_gemm_weights(op, i, exact);
      inputs[i] = stays ? in_own_type(input) : widened(input);
    }
    return inputs;
  }

  ValueList copy_cast(const ops::Cast& cast, Value x) {
    if (!is_16_bit_float(cast.type)) return ops::cast(x, cast.type);
    return cast.is_explicit ? rounded(x, cast.type) : ops::cast(x, DataType::F32);
  }

  void copy(const Node& node) {
    const ValueList inputs = inputs_for(node);
    const auto* cast = node.op->as<ops::Cast>();
    const ValueList results = cast != nullptr
                                  ? copy_cast(*cast, inputs[0])
                                  : builder_.add_node(node.op, inputs, std::ssize(node.outputs));
    for (int i = 0; i < std::ssize(results); ++i) {
      Forms& forms = forms_[node.outputs[i]];
      (results[i].type() == type_of(node.outputs[i]) ? forms.exact : forms.wide) = results[i];
    }
  }

  const Graph& source_;
  Builder builder_;
  std::vector<Forms> forms_;
};

}  // namespace

bool has_16_bit_floats(const Graph& graph) {
  const auto is_narrow = [&](ValueId value) {
    return value != no_value && is_16_bit_float(graph.values[value].partial_info.type);
  };
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    const Loop* loop = node.op->as<Loop>();
    return (loop != nullptr && has_16_bit_floats(*loop->body)) ||
           std::ranges::any_of(node.inputs, is_narrow) ||
           std::ranges::any_of(node.outputs, is_narrow);
  });
}

Graph widen_floats(const Graph& graph) { return with_bodies(Widening(graph).run(), widen_floats); }

}  // namespace muntin::graph
