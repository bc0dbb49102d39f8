#include "runtime/decoding/decoder_graph.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "core/tensor_views.hpp"
#include "graph/builder.hpp"
#include "graph/sizes.hpp"
#include "ops/block_matmul.hpp"
#include "ops/cast.hpp"
#include "ops/choice.hpp"
#include "ops/concat.hpp"
#include "ops/dynamic_quantization.hpp"
#include "ops/generators.hpp"
#include "ops/matmul.hpp"
#include "ops/rearrangement.hpp"
#include "ops/tensor_scatter.hpp"

namespace muntin::runtime {
namespace {

using ops::Value;

/// How many nodes may lie between a decoder's last GEMM and its logits, or gate its past.
constexpr int most_nodes_between = 8;

class Editor {
 public:
  Editor(graph::Builder& builder, Value has_past) : builder_(builder), has_past_(has_past) {}

  /// x[:, -1:], taken before the GEMM that computes x if there is one.
  Value last_position(Value x, int depth = 0) {
    if (!x || x.is_constant() || x.partial_info().rank() != 3) return x;
    const graph::Node* node = depth < most_nodes_between ? builder_.producer(x) : nullptr;
    if (node != nullptr && node->outputs.size() == 1) {
      ops::ValueList inputs = builder_.inputs_of(*node);
      const bool is_by_position =
          node->op->as<ops::Choice>() != nullptr || node->op->properties().is_elementwise;
      const auto is_cut = [](Value input) {
        const ops::PartialInfo info =
            input ? input.partial_info() : ops::PartialInfo{.shape = Shape{}};
        return (!input.is_constant() && info.rank() == 3) ||
               (info.is_static() && padded_to_rank(*info.shape, max_rank)[-2] == 1);
      };
      if (is_by_position && std::ranges::all_of(inputs, is_cut)) {
        for (Value& input : inputs) input = last_position(input, depth + 1);
        return again(x, inputs);
      }
      if (is_projection(*node->op, inputs)) {
        inputs[0] = last_position(inputs[0], most_nodes_between);
        return again(x, inputs);
      }
    }
    return ops::slice(x, 1, -1, std::numeric_limits<Index>::max());
  }

  /// What `present` appends to `past`, or a default value if it is anything else.
  Value new_rows(Value present, Value past) {
    const graph::Node* node = builder_.producer(present);
    if (node == nullptr) return {};
    ops::ValueList inputs = builder_.inputs_of(*node);
    if (const std::optional<int> branch = branch_with_past(present)) {
      inputs[*branch] = new_rows(inputs[*branch], past);
      return inputs[*branch] ? again(present, inputs) : Value();
    }
    return appends(*node->op, inputs) && ungated(inputs[0]) == past ? inputs[1] : Value();
  }

  /// A merged file's present, but empty in the branch with a past.
  Value only_at_first(Value present) {
    const std::optional<int> branch = branch_with_past(present);
    if (!branch || !present.partial_info().rank()) return present;
    ops::ValueList inputs = builder_.inputs_of(*builder_.producer(present));
    inputs[*branch] =
        builder_.add_constant(zeros({Shape::filled(present.rank(), 0), present.type()}));
    return again(present, inputs);
  }

 private:
  /// The node that computes `result`, on other inputs.
  Value again(Value result, const ops::ValueList& inputs) {
    const graph::Node node = *builder_.producer(result);
    builder_.set_origin(node.origin);
    return builder_.add_node(node.op, inputs, 1)[0];
  }

  /// Whether each row of the result comes from that row of the first input.
  static bool is_projection(const ops::Operator& op, const ops::ValueList& inputs) {
    const bool is_gemm = op.as<ops::MatMul>() != nullptr || op.as<ops::BlockMatMul>() != nullptr ||
                         op.as<ops::DynamicMatMul>() != nullptr;
    return is_gemm && !op.as<ops::GemmLike>()->has_residual && !inputs[0].is_constant() &&
           inputs[1].partial_info().rank() == 2;
  }

  static bool appends(const ops::Operator& op, const ops::ValueList& inputs) {
    if (op.as<ops::TensorScatter>() != nullptr)
      return std::ssize(inputs) > ops::TensorScatter::least_length;
    const auto* concat = op.as<ops::Concat>();
    if (concat == nullptr || inputs.size() != 2 || !inputs[0].partial_info().rank()) return false;
    const auto views = graph::stand_ins({inputs[0]});
    return concat->axes.single(*views) == inputs[0].rank() - 2;
  }

  /// If x is a choice between a merged file's branches, the input from the one with a past.
  std::optional<int> branch_with_past(Value x) const {
    const graph::Node* node = builder_.producer(x);
    const auto* choice = node != nullptr ? node->op->as<ops::Choice>() : nullptr;
    const bool is_merge =
        choice != nullptr && has_past_ && node->inputs[ops::Choice::condition] == has_past_.id();
    return is_merge ? choice->if_true : std::nullopt;
  }

  Value ungated(Value x) const {
    for (int depth = 0; depth < most_nodes_between; ++depth) {
      const graph::Node* node = builder_.producer(x);
      if (node == nullptr || node->op->as<ops::Choice>() == nullptr || node->inputs.size() != 2)
        break;
      x = {builder_, node->inputs[1]};
    }
    return x;
  }

  graph::Builder& builder_;
  Value has_past_;
};

/// Has the graph take these inputs in F16. Each is widened just before its elements are first read,
/// so that few are wide at once.
graph::Graph with_f16_inputs(graph::Graph graph, const std::vector<int>& inputs) {
  std::unordered_map<graph::ValueId, graph::ValueId> narrow;
  for (const int input : inputs) {
    const graph::ValueId wide = std::exchange(graph.inputs[input], std::ssize(graph.values));
    graph.values.push_back({{DataType::F16, graph.values[wide].partial_info.shape}});
    narrow.emplace(wide, graph.inputs[input]);
  }
  for (graph::Node& node : std::exchange(graph.nodes, {})) {
    for (graph::ValueId& input : node.inputs) {
      const auto found = narrow.find(input);
      if (found == narrow.end()) continue;
      if (node.op->as<ops::ShapeOf>() != nullptr) {
        input = found->second;
      } else {
        graph.nodes.push_back(
            {std::make_shared<ops::Cast>(DataType::F32), {found->second}, {input}, node.origin});
        narrow.erase(found);
      }
    }
    graph.nodes.push_back(std::move(node));
  }
  return without_dead_code(std::move(graph));
}

}  // namespace

DecoderGraph::DecoderGraph(const graph::Graph& source, const DecoderSignature& signature,
                           bool f16_cache)
    : gives_new_rows(signature.inputs.size()) {
  using enum DecoderSignature::Role;
  graph::Builder builder({source.values, source.nodes, source.inputs});
  const std::optional<int> has_past = signature.find(HasPast);
  Editor editor(builder, has_past ? Value(builder, source.inputs[*has_past]) : Value());
  builder.add_output(
      ops::cast(editor.last_position({builder, source.outputs[*signature.logits]}), DataType::F32));
  std::vector<int> narrowed;
  for (int input = 0; input < std::ssize(signature.inputs); ++input) {
    const auto [role, output] = signature.inputs[input];
    if (!output) continue;
    const Value present(builder, source.outputs[*output]);
    Value rows = role == Past ? editor.new_rows(present, {builder, source.inputs[input]}) : Value();
    gives_new_rows[input] = static_cast<bool>(rows);
    if (rows && f16_cache && rows.type() == DataType::F32) {
      rows = ops::emit(ops::Cast(DataType::F16, true), {rows});
      narrowed.push_back(input);
    }
    builder.add_output(rows ? rows : role == EncoderPast ? editor.only_at_first(present) : present);
  }
  graph = with_f16_inputs(std::move(builder).finish(), narrowed);
}

}  // namespace muntin::runtime
