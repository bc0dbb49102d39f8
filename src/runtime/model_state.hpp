#pragma once

#include <new>

#include "core/memory_budget.hpp"
#include "cpu/weight_cache.hpp"
#include "gles/weight_cache.hpp"
#include "graph/passes.hpp"
#include "muntin/model.hpp"

namespace muntin {

class Model::State {
 public:
  /// It keeps the budget that is in scope.
  explicit State(graph::Network imported, ModelFiles sources = {})
      : budget(MemoryBudget::current()),
        files(std::move(sources)),
        network(std::move(imported)),
        optimised(graph::optimise(network.graph)),
        weights(files) {}

  const std::shared_ptr<MemoryBudget> budget;
  const ModelFiles files;
  const graph::Network network;
  const graph::Graph optimised;
  cpu::WeightCache weights;
  gles::WeightCache gpu_weights;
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
