#pragma once

#include <vector>

#include "muntin/session.hpp"
#include "runtime/memory_plan.hpp"
#include "runtime/planner.hpp"

namespace muntin::runtime {

/// A planned stage with its memory laid out and each step's tensors ready. Running it, and binding
/// it to other memory, allocate nothing.
class Executable {
 public:
  Executable(PlannedStage stage, const graph::Graph& graph);

  Index arena_bytes() const { return memory_.bytes; }
  const TensorInfo& export_info(std::size_t index) const { return stage_.exports[index].info; }

  void bind_arena(void* arena);
  void bind_import(std::size_t index, const void* data);
  void bind_export(std::size_t index, void* data) { bind(stage_.exports[index].buffer, data); }

  void run(Scheduler& scheduler) const;
  void describe(std::vector<Plan::Step>& steps) const;

 private:
  struct Use {
    int step;
    int argument;
  };

  struct Binding {
    std::optional<void*> address;
    std::vector<Use> uses;
  };

  void bind(int buffer, void* address);
  const graph::Origin& origin_of(const cpu::Step& step) const;

  PlannedStage stage_;
  const graph::Graph* graph_;
  MemoryPlan memory_;
  std::optional<void*> arena_;
  /// By buffer, and by step.
  std::vector<Binding> bindings_;
  std::vector<TensorPack> packs_;
};

}  // namespace muntin::runtime
