#include "runtime/decoding/token_graph.hpp"

#include <algorithm>
#include <unordered_set>

#include "ops/attention.hpp"
#include "ops/choice.hpp"
#include "ops/generators.hpp"
#include "runtime/decoding/past_readers.hpp"
#include "runtime/decoding/prelude_builder.hpp"
#include "runtime/decoding/probes.hpp"

namespace muntin::runtime {
namespace {

using ops::Attention;

/// What a value depends on. Each kind may depend on those before it as well.
enum class Dependence : std::uint8_t {
  Neither,  ///< Either part may compute it.
  Length,   ///< The prelude does.
  Tokens,   ///< The body does.
  Past,     ///< `PastReaders` follows it, and nothing computes it.
};

/// Each `add` returns whether the node has a place in the split graph.
class Splitter {
 public:
  Splitter(const graph::Graph& graph, const DecoderSignature& signature, Probes& probes,
           TokenGraph& result)
      : probes_(probes),
        result_(result),
        prelude_(graph, probes),
        readers_(probes),
        dependence_(graph.values.size()),
        first_past_(graph.inputs[*signature.find(DecoderSignature::Role::Past)]) {
    using enum DecoderSignature::Role;
    result_.body.values = graph.values;
    for (int input = 0; input < std::ssize(graph.inputs); ++input) {
      const ValueId value = graph.inputs[input];
      const DecoderSignature::Role role = signature.inputs[input].role;
      if (role == Tokens || is_float(graph.values[value].partial_info.type))
        dependence_[value] = Dependence::Tokens;
      if (role == AttentionMask) dependence_[value] = Dependence::Length;
      if (role == Past) readers_.add_past(value);
      imports_.insert(value);
    }
  }

  bool add(const graph::Node& original) {
    if (const auto* choice = original.op->as<ops::Choice>()) return add_choice(*choice, original);
    if (probes_[original.outputs[0]].info().empty()) return true;
    graph::Node node = original;
    Dependence most = Dependence::Neither;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      node.inputs[i] = source_of(node.inputs[i]);
      most = std::max(most, dependence_of(node.inputs[i]));
    }
    if (most == Dependence::Past) return add_reader_of_past(node);
    if (node.op->as<ops::ShapeOf>() != nullptr && most == Dependence::Tokens)
      most = Dependence::Neither;
    if (!node.op->properties().is_deterministic) return false;
    for (const ValueId output : node.outputs) dependence_[output] = most;
    if (most == Dependence::Neither && is_known(node)) {
      for (const ValueId output : node.outputs) prelude_.add_known(output);
    } else if (most != Dependence::Tokens) {
      prelude_.add(node);
    }
    return most == Dependence::Length || add_to_body(std::move(node));
  }

  bool add_output(ValueId value) {
    value = source_of(value);
    std::optional<ValueId>& past = result_.appended_to.emplace_back();
    if (dependence_of(value) == Dependence::Past) {
      const std::optional<PastReaders::Present> present = readers_.as_present(value);
      if (!present) return false;
      past = present->past;
      value = present->row;
    }
    const bool is_fixed = import_fixed(value);
    result_.body.outputs.push_back(value);
    return is_fixed;
  }

  void finish() && {
    result_.body = without_dead_code(std::move(result_.body));
    const std::vector<int> uses = count_uses(result_.body);
    for (ValueId value = 0; value < std::ssize(uses); ++value) {
      if (uses[value] > 0 && imports_.contains(value)) result_.body.inputs.push_back(value);
    }
    std::vector<ValueId> wanted = result_.body.inputs;
    wanted.insert(wanted.end(), result_.conditions.begin(), result_.conditions.end());
    for (const TokenGraph::Count& count : result_.counts) wanted.push_back(count.value);
    result_.prelude = std::move(prelude_).finish(std::move(wanted));
  }

 private:
  ValueId source_of(ValueId value) const {
    const auto found = chosen_.find(value);
    return found != chosen_.end() ? found->second : value;
  }

  Dependence dependence_of(ValueId value) const {
    if (readers_.follows(value)) return Dependence::Past;
    return value == graph::no_value ? Dependence::Neither : dependence_[value];
  }

  bool is_known(const graph::Node& node) const {
    return std::ranges::all_of(node.outputs,
                               [&](ValueId output) { return probes_[output].data() != nullptr; });
  }

  bool add_choice(const ops::Choice& choice, const graph::Node& node) {
    const ValueId condition = source_of(node.inputs[ops::Choice::condition]);
    if (dependence_of(condition) == Dependence::Length && !probes_[condition].info().empty()) {
      if (!std::ranges::count(result_.conditions, prelude_[condition]))
        result_.conditions.push_back(prelude_[condition]);
    }
    if (const std::optional<int> input = choice.chosen(probes_.views_of(node))) {
      chosen_.emplace(node.outputs[0], source_of(node.inputs[*input]));
    }
    return true;
  }

  /// Has the body take a value from the prelude, if it is from there.
  bool import_fixed(ValueId& value) {
    if (dependence_of(value) != Dependence::Length) return true;
    imports_.insert(value = prelude_[value]);
    return probes_.grows_only(value);
  }

  /// The same for a term of the scores, which may have a column for each key.
  bool import_mask(ValueId& value) {
    if (import_fixed(value)) return true;
    result_.growing_axes.emplace(value, -1);
    return probes_.grows_only(value, -1);
  }

  bool add_to_body(graph::Node node) {
    for (ValueId& input : node.inputs) {
      if (!import_fixed(input)) return false;
    }
    result_.body.nodes.push_back(std::move(node));
    return true;
  }

  bool add_count(TokenGraph::Count count) {
    if (count.value == graph::no_value || dependence_of(count.value) > Dependence::Length)
      return false;
    count.value = prelude_[count.value];
    if (std::ranges::count(result_.counts, count) == 0) result_.counts.push_back(count);
    return true;
  }

  bool add_reader_of_past(const graph::Node& node) {
    if (node.op->as<ops::ShapeOf>() != nullptr) {
      dependence_[node.outputs[0]] = Dependence::Length;
      prelude_.add_shape(node, first_past_);
      return true;
    }
    const std::optional<PastReaders::Replacement> found = readers_.add(node);
    return found &&
           std::ranges::all_of(found->counts,
                               [&](const auto& count) { return add_count(count); }) &&
           (!found->attention || add_attention(*found->attention));
  }

  bool add_attention(graph::Node node) {
    for (int i = 0; i < ops::CachedAttention::past_keys; ++i) {
      const bool is_term = i == Attention::mask || i == Attention::fills;
      if (!(is_term ? import_mask(node.inputs[i]) : import_fixed(node.inputs[i]))) return false;
    }
    dependence_[node.outputs[0]] = Dependence::Tokens;
    result_.body.nodes.push_back(std::move(node));
    return true;
  }

  Probes& probes_;
  TokenGraph& result_;
  PreludeBuilder prelude_;
  PastReaders readers_;
  std::vector<Dependence> dependence_;
  ValueId first_past_;
  std::unordered_map<ValueId, ValueId> chosen_;
  /// What the body may read without computing it.
  std::unordered_set<ValueId> imports_;
};

}  // namespace

std::optional<TokenGraph> split_for_tokens(const graph::Graph& graph, const Staging& staging,
                                           const DecoderSignature& signature,
                                           std::span<const ConstTensorView> inputs) {
  using enum DecoderSignature::Role;
  TokenGraph result;
  const Index length = inputs[*signature.find(Past)].shape()[-2];
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const DecoderSignature::Role role = signature.inputs[i].role;
    if (staging.is_watched_input[i]) result.conditions.push_back(graph.inputs[i]);
    if (role != Past && role != AttentionMask) continue;
    if (staging.is_watched_input[i] || inputs[i].info().rank() == 0) return std::nullopt;
    if (role == Past && inputs[i].shape()[-2] != length) return std::nullopt;
    result.growing_axes.emplace(graph.inputs[i], role == Past ? -2 : -1);
  }
  Probes probes(graph, staging, inputs, result.growing_axes);
  Splitter splitter(graph, signature, probes, result);
  for (const graph::Node& node : graph.nodes) {
    if (!splitter.add(node)) return std::nullopt;
  }
  for (const ValueId output : graph.outputs) {
    if (!splitter.add_output(output)) return std::nullopt;
  }
  std::move(splitter).finish();
  return result;
}

}  // namespace muntin::runtime
