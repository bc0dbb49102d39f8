#pragma once

#include <memory>
#include <span>

#include "runtime/decoding/token_plan.hpp"

namespace muntin::runtime {

/// Decides which of a decoder's runs a `TokenPlan` serves, and when to make one.
class TokenPlanner {
 public:
  /// Null unless the graph can have such a plan. It keeps the references.
  static std::unique_ptr<TokenPlanner> create(const graph::Graph& graph, const Staging& staging,
                                              const DecoderSignature& signature,
                                              const SessionResources& resources);

  TokenPlanner(const graph::Graph& graph, const Staging& staging, const DecoderSignature& signature,
               const SessionResources& resources);

  /// The plan, prepared for these inputs. Null if the run is left to an ordinary one.
  TokenPlan* prepare(std::span<const ConstTensorView> inputs);
  /// What that returned last.
  const TokenPlan* latest() const { return is_in_use_ ? plan_.get() : nullptr; }
  /// For an ordinary plan that is made ahead of a run.
  void step_aside() { is_in_use_ = false; }
  void release_memory() { plan_.reset(); }

 private:
  bool is_next_token(std::span<const ConstTensorView> inputs) const;
  std::unique_ptr<TokenPlan> plan_anew(std::span<const ConstTensorView> inputs) const;

  const graph::Graph& graph_;
  const Staging& staging_;
  DecoderSignature signature_;
  const SessionResources& resources_;
  std::unique_ptr<TokenPlan> plan_;
  bool is_in_use_ = false;
  /// After a failure, how many tokens pass before the next try.
  int pause_ = 0;
};

}  // namespace muntin::runtime
