#pragma once

#include <map>
#include <new>
#include <set>

#include "core/memory_budget.hpp"
#include "cpu/weight_cache.hpp"
#include "gles/weight_cache.hpp"
#include "graph/folding.hpp"
#include "graph/passes.hpp"
#include "muntin/model.hpp"
#include "muntin/session.hpp"
#include "platform/fork.hpp"
#include "runtime/kernel_folding.hpp"
#include "runtime/model_budget.hpp"

namespace muntin {

class Model::State {
 public:
  /// It keeps the budget that is in scope, which is a `ModelBudget`.
  explicit State(graph::Network imported, ModelFiles sources = {},
                 std::vector<std::string> chosen_outputs = {}, TensorFolder folder = {})
      : budget(std::static_pointer_cast<runtime::ModelBudget>(MemoryBudget::current())),
        files(std::move(sources)),
        network(std::move(imported)),
        weights(files, folder),
        chosen_outputs_(std::move(chosen_outputs)),
        folder_(std::move(folder)) {
    optimised_.emplace(graph::Target(), optimise({}));
    if (graph::has_16_bit_floats(network.graph)) widened_ = graph::widen_floats(network.graph);
  }

  /// The same file, with these of its optional inputs as inputs. Constants are folded into each
  /// other and packed, so it has to be imported again.
  std::shared_ptr<State> with_inputs(const std::set<std::string>& names) const;

  /// A graph, and what begins the keys of its weights.
  struct Variant {
    const graph::Graph& graph;
    std::string name;
  };

  /// It is made when it is first asked for.
  Variant optimised_for(const SessionOptions& options);

  /// As it was imported, but that it too computes in no less than F32.
  Variant reference() const { return {widened_ ? *widened_ : network.graph, "imported "}; }

  const std::shared_ptr<runtime::ModelBudget> budget;
  const ModelFiles files;
  const graph::Network network;
  cpu::WeightCache weights;
  gles::WeightCache gpu_weights;

 private:
  graph::Graph optimise(const graph::Target& target) const;

  std::vector<std::string> chosen_outputs_;
  TensorFolder folder_;
  std::optional<graph::Graph> widened_;
  ProcessMutex optimising_;
  std::map<graph::Target, graph::Graph> optimised_;
};

/// What each public call that may build or plan a graph has in scope.
class CallScope {
 public:
  explicit CallScope(std::shared_ptr<MemoryBudget> budget) : budget_(std::move(budget)) {}

 private:
  MemoryBudget::Scope budget_;
  graph::EvaluatorScope evaluator_{runtime::evaluate_on_kernels};
};

/// Runs `action`, and reports a failed allocation as the public interface promises to.
template <class Action>
decltype(auto) with_memory_errors(const Action& action) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::OutOfMemory, "out of memory");
  } catch (const std::length_error&) {
    fail(ErrorCode::OutOfMemory, "out of memory");
  }
}

}  // namespace muntin
