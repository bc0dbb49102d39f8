#include "muntin/session.hpp"

#include <mutex>

#include "platform/float_mode.hpp"
#include "platform/isa.hpp"
#include "runtime/arguments.hpp"
#include "runtime/executor.hpp"
#include "runtime/model_state.hpp"
#include "runtime/profiler.hpp"
#include "runtime/result_pool.hpp"

namespace muntin {
namespace {

using runtime::Specs;

runtime::Memory memory_of(const TensorView& tensor) { return tensor.data(); }
runtime::Memory memory_of(const gles::Tensor& tensor) { return tensor; }

/// Outputs that `make(output, info)` allocates.
template <class AnyTensor, class Make>
class NewOutputs final : public runtime::Executor::OutputSource {
 public:
  NewOutputs(Specs specs, std::vector<AnyTensor>& tensors, Make make)
      : specs_(specs), tensors_(tensors), make_(make) {}

  runtime::Memory memory_for(int output, const TensorInfo& info) override {
    const TensorSpec& spec = specs_[output];
    return memory_of(tensors_[output] =
                         make_(output, {info.shape(), spec.type, spec.quantization}));
  }

 private:
  Specs specs_;
  std::vector<AnyTensor>& tensors_;
  Make make_;
};

template <class AnyTensor>
class CallersOutputs final : public runtime::Executor::OutputSource {
 public:
  CallersOutputs(Specs specs, const std::vector<AnyTensor>& tensors)
      : specs_(specs), tensors_(tensors) {}

  runtime::Memory memory_for(int output, const TensorInfo& info) override {
    const TensorInfo& given = tensors_[output].info();
    require(given.is_dense() && given.shape() == info.shape() &&
                storage_type(given.type()) == storage_type(info.type()),
            "the output \"{}\" needs a dense {}, not {}", specs_[output].name, info, given);
    return memory_of(tensors_[output]);
  }

 private:
  Specs specs_;
  std::span<const AnyTensor> tensors_;
};

std::optional<gles::Context> context_for(const SessionOptions& options) {
  if (options.device == Device::Gles) {
    require(!options.reference, "the reference runs on the CPU alone");
    return options.context ? *options.context : gles::Context::shared();
  }
  require(options.device == Device::Cpu, "there is no device number {}",
          static_cast<int>(options.device));
  require(!options.context && !options.f16_storage,
          "a GPU context and F16 storage need the device \"gles\"");
  return std::nullopt;
}

std::shared_ptr<Scheduler> scheduler_for(const SessionOptions& options) {
  if (!options.scheduler) return std::make_shared<ThreadPool>(options.threads);
  require(options.threads == 0, "a session takes either threads or a scheduler, not both");
  return options.scheduler;
}

bool has_static_shape(const TensorSpec& spec) { return spec.shape && spec.shape->is_static(); }

}  // namespace

class Session::State {
 public:
  State(std::shared_ptr<Model::State> shared, const SessionOptions& options)
      : model(std::move(shared)),
        network(model->network),
        output_specs(std::make_shared<std::vector<TensorSpec>>(network.outputs)),
        isa(options.isa ? usable_isa(*options.isa) : default_isa()),
        scheduler(scheduler_for(options)),
        context(context_for(options)),
        executor(options.reference ? model->reference() : model->optimised, resources_for(options)),
        inputs(network.inputs.size()),
        outputs(network.outputs.size()),
        gpu_inputs(inputs.size()),
        gpu_outputs(outputs.size()),
        result_pools(outputs.size()),
        flushes_subnormals_(!options.reference) {}

  /// Runs one call of the session.
  template <class Action>
  decltype(auto) serve(const Action& action) {
    // The context comes first, since a caller may be in its scope already.
    std::optional<gles::Context::Scope> scope;
    if (context) scope.emplace(*context);
    const std::scoped_lock lock(mutex_);
    const FloatModeScope mode(flushes_subnormals_ ? FloatMode::for_inference()
                                                  : FloatMode::current());
    const CallScope call(model->budget);
    return with_memory_errors(action);
  }

  void take_inputs(NamedList<ConstTensorView> given) {
    runtime::sort_by_spec("input", network.inputs, given, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      runtime::check_input(network.inputs[i], inputs[i].info());
      runtime::check_memory("input", network.inputs[i], inputs[i]);
      // Only the bits must agree; what they mean is for the model to say.
      const TensorInfo info(inputs[i].shape(), storage_type(network.inputs[i].type));
      inputs[i] = {inputs[i].data(), info.with_strides(inputs[i].info().strides())};
    }
  }

  void take_gpu_inputs(NamedList<gles::Tensor> given) {
    require(context.has_value(), "only a session on the device \"gles\" takes GPU tensors");
    runtime::sort_by_spec("input", network.inputs, given, gpu_inputs);
    for (int i = 0; i < std::ssize(gpu_inputs); ++i) {
      const TensorSpec& spec = network.inputs[i];
      gles::Tensor& input = gpu_inputs[i];
      runtime::check_input(spec, input.info());
      runtime::check_memory("input", spec, input, *context);
      require(!executor.watches(i), "the input \"{}\" sets a shape, so it cannot be a GPU tensor",
              spec.name);
      input = gles::Storage::view(gles::Storage::of(input), input.offset(),
                                  {input.shape(), storage_type(spec.type)});
    }
  }

  const std::shared_ptr<Model::State> model;
  const graph::Network& network;
  /// For results, which may outlive the model.
  const std::shared_ptr<const std::vector<TensorSpec>> output_specs;
  const Isa isa;
  const std::shared_ptr<Scheduler> scheduler;
  const std::optional<gles::Context> context;
  runtime::Executor executor;
  /// The current call's tensors, in the model's order.
  std::vector<ConstTensorView> inputs;
  std::vector<TensorView> outputs;
  std::vector<gles::Tensor> gpu_inputs;
  std::vector<gles::Tensor> gpu_outputs;
  /// By output.
  std::vector<runtime::ResultPool> result_pools;

 private:
  runtime::SessionResources resources_for(const SessionOptions& options) const {
    runtime::SessionResources resources{
        {isa, *scheduler, model->weights, options.reference, options.winograd}};
    if (context)
      resources.gles.emplace(gles::GpuResources{*context, model->gpu_weights, options.f16_storage});
    return resources;
  }

  bool flushes_subnormals_;
  std::mutex mutex_;
};

const Tensor& Outputs::operator[](std::size_t index) const& {
  require(index < size(), "there is no output {} among {}", index, size());
  return tensors_[index];
}

const Tensor& Outputs::operator[](std::string_view name) const& {
  return tensors_[runtime::find_spec("output", specs_ ? Specs(*specs_) : Specs(), name)];
}

Session::Session(const Model& model, const SessionOptions& options)
    : state_(with_memory_errors([&] { return std::make_unique<State>(model.state_, options); })) {
  if (std::ranges::all_of(inputs(), has_static_shape)) reshape({});
}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

const std::vector<TensorSpec>& Session::inputs() const { return state_->network.inputs; }
const std::vector<TensorSpec>& Session::outputs() const { return state_->network.outputs; }
int Session::threads() const { return state_->scheduler->thread_count(); }
Isa Session::isa() const { return state_->isa; }

Outputs Session::run(NamedList<ConstTensorView> inputs) {
  return state_->serve([&] {
    state_->take_inputs(inputs);
    Outputs results;
    results.specs_ = state_->output_specs;
    results.tensors_.resize(outputs().size());
    NewOutputs memory(outputs(), results.tensors_, [&](int output, const TensorInfo& info) {
      return state_->result_pools[output].take(info);
    });
    state_->executor.run(state_->inputs, memory);
    return results;
  });
}

void Session::run(NamedList<ConstTensorView> inputs, NamedList<TensorView> outputs) {
  state_->serve([&] {
    const Specs specs = state_->network.outputs;
    state_->take_inputs(inputs);
    runtime::sort_by_spec("output", specs, outputs, state_->outputs);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      runtime::check_memory("output", specs[i], state_->outputs[i]);
    }
    runtime::check_apart(specs, state_->outputs, state_->inputs);
    CallersOutputs memory(specs, state_->outputs);
    state_->executor.run(state_->inputs, memory);
  });
}

std::vector<gles::Tensor> Session::enqueue(NamedList<gles::Tensor> inputs) {
  return state_->serve([&] {
    state_->take_gpu_inputs(inputs);
    std::vector<gles::Tensor> results(outputs().size());
    NewOutputs memory(outputs(), results, [&](int /*output*/, const TensorInfo& info) {
      return gles::Tensor(*state_->context, info);
    });
    state_->executor.enqueue(state_->gpu_inputs, memory);
    return results;
  });
}

void Session::enqueue(NamedList<gles::Tensor> inputs, NamedList<gles::Tensor> outputs) {
  state_->serve([&] {
    const Specs specs = state_->network.outputs;
    state_->take_gpu_inputs(inputs);
    runtime::sort_by_spec("output", specs, outputs, state_->gpu_outputs);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      runtime::check_memory("output", specs[i], state_->gpu_outputs[i], *state_->context);
    }
    runtime::check_apart(specs, state_->gpu_outputs, state_->gpu_inputs);
    CallersOutputs memory(specs, state_->gpu_outputs);
    state_->executor.enqueue(state_->gpu_inputs, memory);
  });
}

std::vector<TensorSpec> Session::reshape(NamedList<Shape> shapes) {
  return state_->serve([&] {
    std::vector<TensorSpec> wanted = inputs();
    for (const auto& [name, shape] : shapes) {
      wanted[runtime::find_spec("input", wanted, name)].shape = shape;
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      require(has_static_shape(wanted[i]), "the input \"{}\" needs a shape with every size given",
              wanted[i].name);
      state_->inputs[i] = {nullptr, {*wanted[i].shape, storage_type(wanted[i].type)}};
      runtime::check_input(inputs()[i], state_->inputs[i].info());
    }
    std::vector<TensorSpec> results = outputs();
    const std::vector<TensorInfo> infos = state_->executor.reshape(state_->inputs);
    for (std::size_t i = 0; i < infos.size(); ++i) {
      if (!infos[i].empty()) results[i].shape = infos[i].shape();
    }
    return results;
  });
}

Profile Session::profile(NamedList<ConstTensorView> inputs, int runs) {
  return state_->serve([&] {
    state_->take_inputs(inputs);
    return runtime::profile(state_->executor, state_->inputs, runs);
  });
}

Plan Session::plan() const {
  return state_->serve([&] { return state_->executor.plan(); });
}

}  // namespace muntin
