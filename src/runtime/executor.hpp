#pragma once

#include <list>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/executable.hpp"
#include "runtime/growing_buffer.hpp"
#include "runtime/output_source.hpp"

/// @file
/// The executor is the part of a session that decides when to plan.
///
/// The graph is cut into *stages* (stages.hpp), and usually there is one. A stage's plan holds for
/// the shapes and strides of its *imports*, the tensors that come from outside it. It also depends
/// on the elements of those that are *watched*, such as a Reshape's target shape or an If's
/// condition. So before each run of a stage, the executor compares all that with what its cached
/// plans were made for, and calls the planner if none matches. The plans that were used longest ago
/// are dropped once they hold too much memory.
///
/// A plan with its memory laid out is an `Executable`. All of a session's share one *arena* on each
/// device for their intermediate tensors, since only one runs at a time.

namespace muntin::runtime {

class LoopRunner;
class Timeline;
class TokenPlanner;
struct DecoderSignature;

/// Runs a graph, stage by stage in one arena, and plans a stage anew when what it depends on has
/// changed. Its callers have checked the inputs against the graph's.
class Executor {
 public:
  /// `states` are as `Network` has them, with none empty.
  Executor(const graph::Graph& graph, const SessionResources& resources,
           std::vector<Tensor> states = {});
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// If the signature is a decoder's, its next tokens share one plan from now on.
  void expect_tokens(const DecoderSignature& signature);

  const SessionResources& resources() const { return resources_; }

  void run(std::span<const ConstTensorView> inputs, OutputSource& outputs,
           Timeline* timeline = nullptr);
  /// The same for tensors on the GPU. None is watched.
  void enqueue(std::span<const gles::Tensor> inputs, OutputSource& outputs);
  /// Has the states take the values that the last run gave them. That run must have succeeded.
  void advance_states();
  void reset_states();
  /// Drops its plans and arenas.
  void release_memory();

  /// Whether a shape depends on this input's elements.
  bool watches(int input) const { return staging_.is_watched_input[input]; }
  /// Plans as far as it can from the inputs' infos alone, and returns the infos of the outputs that
  /// this settles; the others are empty.
  std::vector<TensorInfo> reshape(std::span<const ConstTensorView> inputs);
  Plan plan() const;

 private:
  /// A stage's executable, and what that was planned for.
  struct CachedPlan {
    Executable executable;
    Device boundary;
    /// What keeping it costs.
    Index bytes = 0;
    /// Each import's info, and each watched one's elements.
    std::vector<TensorInfo> infos{};
    std::vector<Tensor> watched{};
  };

  struct StageCache {
    /// Those that were used last, latest first. A branch or a shape that comes back finds its own.
    std::list<CachedPlan> plans;
    Index plan_bytes = 0;
    /// For the exports that later stages read.
    std::vector<GrowingBuffer> exports;
    /// In place of all that, for a loop.
    std::unique_ptr<LoopRunner> loop;
  };

  /// Runs `action`. If memory runs out, it drops its plans and arenas, which would otherwise keep
  /// the budget from shapes that do fit, and if it held any before, tries once more.
  template <class Action>
  decltype(auto) recovering(const Action& action);
  void set_inputs(std::span<const ConstTensorView> inputs);
  bool suits_imports(const Stage& stage, const CachedPlan& cached) const;
  CachedPlan plan_anew(const Stage& stage) const;
  void keep(StageCache& cache, CachedPlan plan) const;
  Executable& prepare(std::size_t index);
  void run_loop(std::size_t index, Timeline* timeline);
  void run_stage(std::size_t index, std::span<const gles::Tensor> gpu_inputs, OutputSource& outputs,
                 Timeline* timeline);
  void run_stages(std::span<const gles::Tensor> gpu_inputs, OutputSource& outputs,
                  Timeline* timeline = nullptr);

  const graph::Graph& graph_;
  SessionResources resources_;
  Staging staging_;
  std::vector<StageCache> caches_;
  std::unique_ptr<TokenPlanner> tokens_;
  std::vector<Tensor> initial_states_;
  std::vector<DoubleBuffer> states_;
  /// Where the values that stages import are, during a run.
  std::unordered_map<ValueId, ConstTensorView> tensors_;
  GrowingBuffer arena_;
  gles::Tensor gpu_arena_;
};

}  // namespace muntin::runtime
