#include <algorithm>
#include <memory>
#include <unordered_map>

#include "graph/passes.hpp"
#include "graph/rewrite.hpp"
#include "ops/convolution.hpp"
#include "ops/rearrangement.hpp"
#include "ops/registry.hpp"

namespace muntin::graph {
namespace {

using ops::Convolution;

/// Fewer filters than this leave a part of the widest vector idle.
constexpr Index vector_filters = 16;

/// A pointwise convolution with few filters, all constant.
struct Sibling {
  const Convolution* op;
  Tensor weights;
  std::optional<Tensor> bias;
  /// Its place among the filters of its family.
  Index first = 0;

  Index end() const { return first + weights.shape()[0]; }
};

std::optional<Sibling> as_sibling(const Graph& graph, const Node& node) {
  const auto* op = node.op->as<Convolution>();
  if (op == nullptr || op->deconvolution || op->groups != 1 || op->has_residual) return {};
  const ops::Sliding& sliding = op->sliding;
  const Dims none = Dims::filled(sliding.rank(), 0);
  if (sliding.strides != Dims::filled(sliding.rank(), 1) || sliding.pads_before != none ||
      sliding.pads_after != none) {
    return {};
  }
  const std::optional<Tensor>& weights = graph.values[node.inputs[Convolution::weights]].constant;
  if (!weights || weights->type() != DataType::F32 || weights->info().elements() == 0) return {};
  const Shape& shape = weights->shape();
  if (shape.rank() < 2 || shape[0] >= vector_filters || shape.elements() != shape[0] * shape[1])
    return {};

  Sibling sibling{op, *weights};
  if (std::ssize(node.inputs) > Convolution::bias && node.inputs[Convolution::bias] != no_value) {
    sibling.bias = graph.values[node.inputs[Convolution::bias]].constant;
    if (!sibling.bias || sibling.bias->shape() != Shape{shape[0]}) return {};
  }
  return sibling;
}

/// Siblings that read the same image.
class Family {
 public:
  bool takes(const Sibling& next) const {
    const Sibling& last = members_.back();
    return next.op->activation == last.op->activation &&
           next.weights.shape()[1] == last.weights.shape()[1] &&
           next.weights.info().rank() == last.weights.info().rank() &&
           last.end() + next.end() <= 4 * vector_filters;
  }

  void add(Sibling next) {
    if (!members_.empty()) next.first = members_.back().end();
    members_.push_back(std::move(next));
  }

  bool is_single() const { return members_.size() == 1; }

  /// The members ask in their order.
  ops::Value next_result(Builder& builder, ops::Value image) {
    if (!merged_) merged_ = convolve(builder, image);
    const Sibling& member = members_[served_++];
    return ops::slice(merged_, -1, member.first, member.end());
  }

 private:
  ops::Value convolve(Builder& builder, ops::Value image) const {
    ops::ValueList weights;
    ops::ValueList biases;
    for (const Sibling& member : members_) {
      weights.push_back(builder.share_constant(member.weights));
      const ops::Value count = image.literal(Shape{member.weights.shape()[0]});
      biases.push_back(member.bias ? builder.share_constant(*member.bias)
                                   : ops::expand(image.literal(0), count));
    }
    return ops::emit(*members_[0].op, {image, ops::call("Concat", weights, {{"axis", 0}}),
                                       ops::call("Concat", biases, {{"axis", 0}})});
  }

  std::vector<Sibling> members_;
  ops::Value merged_;
  std::size_t served_ = 0;
};

}  // namespace

Graph merge_siblings(const Graph& graph) {
  std::unordered_map<ValueId, std::shared_ptr<Family>> latest;
  std::unordered_map<const Node*, std::shared_ptr<Family>> families;
  for (const Node& node : graph.nodes) {
    const std::optional<Sibling> sibling = as_sibling(graph, node);
    if (!sibling) continue;
    std::shared_ptr<Family>& family = latest[node.inputs[Convolution::data]];
    if (!family || !family->takes(*sibling)) family = std::make_shared<Family>();
    family->add(*sibling);
    families[&node] = family;
  }
  std::erase_if(families, [](const auto& entry) { return entry.second->is_single(); });
  if (families.empty()) return graph;
  return rebuild(
      graph,
      [&](Builder& builder, const Node& node, const ops::ValueList& inputs) -> ops::ValueList {
        const auto family = families.find(&node);
        if (family == families.end())
          return builder.add_node(node.op, inputs, std::ssize(node.outputs));
        return family->second->next_result(builder, inputs[Convolution::data]);
      });
}

}  // namespace muntin::graph
