#include "runtime/loop_runner.hpp"

#include "core/interruption.hpp"
#include "ops/choice.hpp"

namespace muntin::runtime {
namespace {

SessionResources resources_of_body(SessionResources resources, int node) {
  resources.graph_name += text("loop {}, ", node);
  return resources;
}

Shape without_first_axis(const Shape& shape) { return subshape(shape, 1, shape.rank()); }

}  // namespace

LoopRunner::LoopRunner(const graph::Graph& graph, int node, const SessionResources& resources)
    : op_(*graph.nodes[node].op->as<graph::Loop>()),
      body_(*op_.body, resources_of_body(resources, node)),
      results_(op_.outputs.size()) {
  for (const ValueId input : graph.nodes[node].inputs) {
    const std::optional<Tensor>& constant = graph.values[input].constant;
    if (!constant) imports_.push_back({static_cast<int>(given_.size()), input});
    given_.push_back(constant ? constants_.emplace_back(aligned(*constant)) : Tensor());
  }
}

Memory LoopRunner::memory_for(int output, const TensorInfo& info) {
  Result& result = results_[output];
  const graph::Loop::Output& role = op_.outputs[output];
  if (role.carried_to) {
    const int rank = role.partial_info.rank().value_or(info.rank());
    if (info.rank() != rank) {
      fail(ErrorCode::Unsupported,
           "a value that it carries has rank {} and then the shape {}; declare both ranks in its "
           "body",
           rank, info.shape());
    }
    return result.carried.memory_for_next(info);
  }
  require(iteration_ == 0 ||
              without_first_axis(info.shape()) == without_first_axis(result.whole.shape()),
          "a value that it collects has the shape {} and then {}",
          without_first_axis(result.whole.shape()), without_first_axis(info.shape()));
  result.part = info;
  return result.collected.extended(result.whole.bytes(), info.bytes());
}

void LoopRunner::take_results() {
  for (std::size_t i = 0; i < results_.size(); ++i) {
    Result& result = results_[i];
    if (const std::optional<int> input = op_.outputs[i].carried_to) {
      result.carried.advance();
      inputs_[*input] = result.carried.current();
    } else {
      Shape shape = result.part.shape();
      shape[0] += result.whole.shape()[0];
      result.whole = with_shape(result.part, shape);
    }
  }
}

void LoopRunner::run(Timeline* timeline) {
  using graph::Loop;
  is_absent_ = std::ranges::any_of(given_, &TensorInfo::empty, &ConstTensorView::info);
  if (is_absent_) return;
  inputs_ = given_;
  inputs_[Loop::count] = {&iteration_, Shape{}};
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Loop::Output& role = op_.outputs[i];
    if (!role.carried_to) results_[i].whole = {role.empty_shape, role.partial_info.type};
  }
  const Index count = *data_of<Index>(given_[Loop::count]);
  for (iteration_ = 0; iteration_ < count && ops::is_true(inputs_[Loop::condition]); ++iteration_) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    require(iteration_ < 32, "a fuzzer would take an endless loop for a hang");
#endif
    allow_interruption(1000);
    body_.run(inputs_, *this, timeline);
    take_results();
  }
}

ConstTensorView LoopRunner::result(int output) const {
  if (is_absent_) return {};
  if (const std::optional<int> input = op_.outputs[output].carried_to) return inputs_[*input];
  return {results_[output].collected.memory.get(), results_[output].whole};
}

}  // namespace muntin::runtime
