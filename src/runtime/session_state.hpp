#pragma once

#include <mutex>
#include <set>

#include "muntin/session.hpp"
#include "platform/admission.hpp"
#include "platform/float_mode.hpp"
#include "platform/shared_cores.hpp"
#include "runtime/executor.hpp"
#include "runtime/model_state.hpp"
#include "runtime/result_pool.hpp"
#include "runtime/turn_lock.hpp"

namespace muntin {

/// A concurrent session's state has *siblings*, one for each further caller.
class Session::State final : public runtime::ModelBudget::Tenant {
 public:
  /// One that is `part_of_another` is used only under that one's lock.
  State(std::shared_ptr<Model::State> shared, const SessionOptions& given,
        bool part_of_another = false);
  ~State() override;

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

  /// Serves `action(state)` on this state, or if that is in use and may, on a sibling.
  template <class Action>
  decltype(auto) serve_run(const RunOptions& run, const Action& action) {
    Interruption interruption(run);
    const auto attempt = [&] {
      const Lease lease(*this);
      return lease.state.serve([&] {
        allow_interruption();
        return action(lease.state);
      });
    };
    if (!admission_) return attempt();
    {
      const Admission::Turn turn(*admission_, Admission::Company::Any);
      try {
        return attempt();
      } catch (const Error& error) {
        if (error.code() != ErrorCode::OutOfMemory || !turn.has_had_company()) throw;
      }
    }
    // The memory that the others had may be enough.
    const Admission::Turn turn(*admission_, Admission::Company::None);
    return attempt();
  }

  /// Returns the state that has taken them: this one, unless some replace the model's constants.
  State& take_inputs(NamedList<ConstTensorView> given);
  void take_gpu_inputs(NamedList<gles::Tensor> given);
  /// The one that took inputs last.
  State& latest() { return is_overridden_ ? *overriding_ : *this; }
  void reset();
  void end_idle_siblings();
  void release_memory();
  void release_if_idle() override;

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
  /// Marks a state of a concurrent session as in use.
  class Lease {
   public:
    explicit Lease(State& first)
        : state(first.admission_ ? first.lease() : first), caller_(first.cores_) {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { state.is_leased_.store(false, std::memory_order_release); }

    State& state;

   private:
    SharedCores::Caller caller_;
  };

  State& lease();
  /// These options, but for a state that must not draw the random numbers of any other.
  SessionOptions reseeded();
  runtime::SessionResources resources() const;
  std::vector<Tensor> initial_states() const;

  runtime::TurnLock mutex_;
  /// If its runs may overlap.
  std::optional<Admission> admission_;
  /// The scheduler, if it is one.
  SharedCores* cores_ = nullptr;
  std::atomic<bool> is_leased_ = false;
  std::vector<std::unique_ptr<State>> siblings_;
  /// For the optional inputs that were given last.
  std::set<std::string> overridden_;
  std::unique_ptr<State> overriding_;
  bool is_overridden_ = false;
  std::atomic<std::uint64_t> reseedings_ = 0;
};

}  // namespace muntin
