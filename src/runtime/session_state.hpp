#pragma once

#include <mutex>
#include <set>

#include "muntin/session.hpp"
#include "platform/float_mode.hpp"
#include "runtime/executor.hpp"
#include "runtime/model_state.hpp"
#include "runtime/result_pool.hpp"

namespace muntin {

class Session::State {
 public:
  State(std::shared_ptr<Model::State> shared, const SessionOptions& given);

  /// Runs one call of the session.
  template <class Action>
  decltype(auto) serve(const Action& action) {
    // The context comes first, since a caller may be in its scope already.
    std::optional<gles::Context::Scope> scope;
    if (options.context) scope.emplace(*options.context);
    const std::scoped_lock lock(mutex_);
    const FloatModeScope mode(options.reference ? FloatMode::current()
                                                : FloatMode::for_inference());
    const CallScope call(model->budget);
    return with_memory_errors(action);
  }

  /// Returns the state that has taken them: this one, unless some replace the model's constants.
  State& take_inputs(NamedList<ConstTensorView> given);
  void take_gpu_inputs(NamedList<gles::Tensor> given);
  /// The one that took inputs last.
  State& latest() { return is_overridden_ ? *overriding_ : *this; }
  void reset();

  const std::shared_ptr<Model::State> model;
  const graph::Network& network;
  /// For results, which may outlive the model.
  const std::shared_ptr<const std::vector<TensorSpec>> output_specs;
  /// With the tier, the scheduler, the seed and a GPU's context filled in.
  const SessionOptions options;
  const Model::State::Variant variant;
  runtime::Executor executor;
  /// The current call's tensors, in the model's order.
  std::vector<ConstTensorView> inputs;
  std::vector<TensorView> outputs;
  std::vector<gles::Tensor> gpu_inputs;
  std::vector<gles::Tensor> gpu_outputs;
  /// By output.
  std::vector<runtime::ResultPool> result_pools;

 private:
  runtime::SessionResources resources() const;
  std::vector<Tensor> initial_states() const;

  std::mutex mutex_;
  /// For the optional inputs that were given last.
  std::set<std::string> overridden_;
  std::unique_ptr<State> overriding_;
  bool is_overridden_ = false;
  std::uint64_t overrides_ = 0;
};

}  // namespace muntin
