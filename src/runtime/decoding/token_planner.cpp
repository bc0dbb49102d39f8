#include "runtime/decoding/token_planner.hpp"

namespace muntin::runtime {

using enum DecoderSignature::Role;

std::unique_ptr<TokenPlanner> TokenPlanner::create(const graph::Graph& graph,
                                                   const Staging& staging,
                                                   const DecoderSignature& signature,
                                                   const SessionResources& resources) {
  const bool is_decoder = signature.find(Tokens) && signature.find(Past) &&
                          graph.inputs.size() == signature.inputs.size();
  if (!is_decoder || staging.stages.size() > 1 || resources.gles || resources.cpu.references_only)
    return nullptr;
  return std::make_unique<TokenPlanner>(graph, staging, signature, resources);
}

TokenPlanner::TokenPlanner(const graph::Graph& graph, const Staging& staging,
                           const DecoderSignature& signature, const SessionResources& resources)
    : graph_(graph), staging_(staging), signature_(signature), resources_(resources) {}

bool TokenPlanner::is_next_token(std::span<const ConstTensorView> inputs) const {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const TensorInfo& info = inputs[i].info();
    const DecoderSignature::Role role = signature_.inputs[i].role;
    if (role == Tokens && (info.rank() == 0 || info.shape()[-1] != 1)) return false;
    if (role == Past ? info.elements() == 0 || info.strides()[-1] != 1 : !info.is_dense())
      return false;
  }
  return true;
}

std::unique_ptr<TokenPlan> TokenPlanner::plan_anew(std::span<const ConstTensorView> inputs) const {
  try {
    std::optional<TokenGraph> split = split_for_tokens(graph_, staging_, signature_, inputs);
    if (!split) return nullptr;
    return std::make_unique<TokenPlan>(std::move(*split), *signature_.find(Past), inputs,
                                       resources_);
  } catch (const Error& error) {
    // It may be only the longer past that fails. If not, the ordinary plan meets the same error.
    if (error.code() != ErrorCode::InvalidArgument) throw;
    return nullptr;
  }
}

TokenPlan* TokenPlanner::prepare(std::span<const ConstTensorView> inputs) {
  constexpr int tokens_between_tries = 64;
  is_in_use_ = false;
  if (!is_next_token(inputs)) return nullptr;
  if (!plan_ || !plan_->prepare(inputs)) {
    if (pause_ > 0) {
      --pause_;
      return nullptr;
    }
    std::unique_ptr<TokenPlan> plan = plan_anew(inputs);
    if (!plan || !plan->prepare(inputs)) {
      pause_ = tokens_between_tries;
      return nullptr;
    }
    plan_ = std::move(plan);
  }
  is_in_use_ = true;
  return plan_.get();
}

}  // namespace muntin::runtime
