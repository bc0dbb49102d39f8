#include "runtime/session_state.hpp"

#include <random>
#include "gles/storage.hpp"
#include "platform/isa.hpp"
#include "runtime/arguments.hpp"
#include "runtime/decoding/signature.hpp"
#include "runtime/session_options.hpp"

namespace muntin {

Session::State::State(std::shared_ptr<Model::State> shared, const SessionOptions& given,
                      bool part_of_another)
    : model(std::move(shared)),
      network(model->network),
      output_specs(std::make_shared<std::vector<TensorSpec>>(network.outputs)),
      options(runtime::completed(given)),
      variant(options.reference ? model->reference() : model->optimised_for(options)),
      executor(variant.graph, resources(), initial_states()),
      inputs(network.inputs.size()),
      outputs(network.outputs.size()),
      gpu_inputs(inputs.size()),
      gpu_outputs(outputs.size()),
      result_pools(outputs.size()) {
  // A variable's next value needs its last. An empty state is the random operators'.
  if (options.concurrent && !options.context &&
      std::ranges::all_of(network.states, &TensorInfo::empty, &Tensor::info)) {
    admission_.emplace(std::max(default_threads(), options.scheduler->thread_count()));
    cores_ = dynamic_cast<SharedCores*>(options.scheduler.get());
  }
  executor.expect_tokens(runtime::DecoderSignature(network));
  // On the GPU, releasing would have to wait for the context.
  if (!part_of_another && !options.context) model->budget->add(*this);
}

Session::State::~State() { model->budget->remove(*this); }

SessionOptions Session::State::reseeded() {
  SessionOptions other = options;
  // Mixed, since that state may have others in turn.
  other.seed = std::mt19937_64(*options.seed + (++reseedings_ * 0x9e3779b97f4a7c15))();
  return other;
}

Session::State& Session::State::lease() {
  const auto take = [](State& state) {
    return !state.is_leased_.exchange(true, std::memory_order_acquire);
  };
  if (take(*this)) return *this;
  {
    const auto guard = hold_off_forks();
    for (const std::unique_ptr<State>& sibling : siblings_) {
      if (take(*sibling)) return *sibling;
    }
  }
  return with_memory_errors([&]() -> State& {
    const CallScope call(model->budget);
    auto sibling = std::make_unique<State>(model, reseeded());
    sibling->is_leased_ = true;
    const auto guard = hold_off_forks();
    siblings_.reserve(siblings_.size() + 1);
    return *siblings_.emplace_back(std::move(sibling));
  });
}

void Session::State::end_idle_siblings() {
  for (;;) {
    std::unique_ptr<State> idle;
    const auto guard = hold_off_forks();
    const auto found =
        std::ranges::find_if(siblings_, [](const auto& sibling) { return !sibling->is_leased_; });
    if (found == siblings_.end()) return;
    idle = std::move(*found);
    siblings_.erase(found);
  }
}

void Session::State::release_memory() {
  executor.release_memory();
  std::ranges::fill(result_pools, runtime::ResultPool());
  if (overriding_) overriding_->release_memory();
}

void Session::State::release_if_idle() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (lock) release_memory();
}

runtime::SessionResources Session::State::resources() const {
  runtime::SessionResources resources{
      .cpu = {*options.isa, *options.scheduler, model->weights, options.reference, options.winograd,
              options.precision},
      .graph_name = variant.name,
      .log = options.log};
  if (options.context) {
    resources.gles.emplace(
        gles::GpuResources{*options.context, model->gpu_weights, options.f16_storage});
  }
  return resources;
}

std::vector<Tensor> Session::State::initial_states() const {
  std::vector<Tensor> states = network.states;
  for (Tensor& state : states) {
    if (!state.info().empty()) continue;
    state = make_tensor<Index>({2}, std::vector{static_cast<Index>(*options.seed), Index{0}});
  }
  return states;
}

void Session::State::reset() {
  executor.reset_states();
  overriding_.reset();
  overridden_.clear();
  is_overridden_ = false;
  end_idle_siblings();
  reseedings_ = 0;
}

Session::State& Session::State::take_inputs(NamedList<ConstTensorView> given) {
  std::set<std::string> names;
  for (std::size_t i = 0; given.size() > inputs.size() && i < given.size(); ++i) {
    if (std::ranges::count(network.optional_inputs, given[i].name, &TensorSpec::name) > 0) {
      names.emplace(given[i].name);
    }
  }
  if (!names.empty() && names != overridden_) {
    overriding_ = std::make_unique<State>(model->with_inputs(names), reseeded(), true);
    overridden_.swap(names);
    return take_inputs(given);
  }
  is_overridden_ = !names.empty();
  if (is_overridden_) return overriding_->take_inputs(given);

  runtime::sort_by_spec("input", network.inputs, given, inputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    runtime::check_input(network.inputs[i], inputs[i].info());
    runtime::check_memory("input", network.inputs[i], inputs[i]);
    // Only the bits must agree; what they mean is for the model to say.
    const TensorInfo info(inputs[i].shape(), storage_type(network.inputs[i].type));
    inputs[i] = {inputs[i].data(), info.with_strides(inputs[i].info().strides())};
  }
  return *this;
}

void Session::State::take_gpu_inputs(NamedList<gles::Tensor> given) {
  require(options.context.has_value(), "only a session on the device \"gles\" takes GPU tensors");
  runtime::sort_by_spec("input", network.inputs, given, gpu_inputs);
  for (int i = 0; i < std::ssize(gpu_inputs); ++i) {
    const TensorSpec& spec = network.inputs[i];
    gles::Tensor& input = gpu_inputs[i];
    runtime::check_input(spec, input.info());
    runtime::check_memory("input", spec, input, *options.context);
    require(!executor.watches(i),
            "the input \"{}\" sets a shape or enters a loop, so it cannot be a GPU tensor",
            spec.name);
    input = gles::Storage::view(gles::Storage::of(input), input.offset(),
                                {input.shape(), storage_type(spec.type)});
  }
}

}  // namespace muntin
