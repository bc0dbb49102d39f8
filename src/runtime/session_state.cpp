#include "runtime/session_state.hpp"

#include "gles/storage.hpp"
#include "platform/isa.hpp"
#include "runtime/arguments.hpp"
#include "runtime/decoding/signature.hpp"
#include "runtime/session_options.hpp"

namespace muntin {

Session::State::State(std::shared_ptr<Model::State> shared, const SessionOptions& given)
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
  executor.expect_tokens(runtime::DecoderSignature(network));
}

runtime::SessionResources Session::State::resources() const {
  runtime::SessionResources resources{
      .cpu = {*options.isa, *options.scheduler, model->weights, options.reference, options.winograd,
              options.precision},
      .graph_name = variant.name};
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
  overrides_ = 0;
}

Session::State& Session::State::take_inputs(NamedList<ConstTensorView> given) {
  std::set<std::string> names;
  for (std::size_t i = 0; given.size() > inputs.size() && i < given.size(); ++i) {
    if (std::ranges::count(network.optional_inputs, given[i].name, &TensorSpec::name) > 0) {
      names.emplace(given[i].name);
    }
  }
  if (!names.empty() && names != overridden_) {
    // It must not draw the random numbers of this one, or of those before it.
    SessionOptions reseeded = options;
    reseeded.seed = *options.seed + (++overrides_ * 0x9e3779b97f4a7c15);
    overriding_ = std::make_unique<State>(model->with_inputs(names), reseeded);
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
