#include "muntin/session.hpp"

#include <mutex>

#include "platform/float_mode.hpp"
#include "platform/isa.hpp"
#include "platform/os.hpp"
#include "runtime/arguments.hpp"
#include "runtime/executor.hpp"
#include "runtime/model_state.hpp"
#include "runtime/profiler.hpp"
#include "runtime/result_pool.hpp"
#include "runtime/session_state.hpp"

namespace muntin {
namespace {

using runtime::Specs;

runtime::Memory memory_of(const TensorView& tensor) { return tensor.data(); }
runtime::Memory memory_of(const gles::Tensor& tensor) { return tensor; }

/// Outputs that `make(output, info)` allocates.
template <class AnyTensor, class Make>
class NewOutputs final : public runtime::OutputSource {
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
class CallersOutputs final : public runtime::OutputSource {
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

bool has_static_shape(const TensorSpec& spec) { return spec.shape && spec.shape->is_static(); }

}  // namespace

const Tensor& Outputs::operator[](std::size_t index) const& {
  require(index < size(), "there is no output {} among {}", index, size());
  return tensors_[index];
}

const Tensor& Outputs::operator[](std::string_view name) const& {
  return tensors_[runtime::find_spec("output", specs_ ? Specs(*specs_) : Specs(), name)];
}

Session::Session(const Model& model, const SessionOptions& options)
    : state_(with_memory_errors([&] {
        const CallScope call(model.state_->budget);
        return std::make_unique<State>(model.state_, options);
      })) {
  if (std::ranges::all_of(inputs(), has_static_shape)) reshape({});
}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

const std::vector<TensorSpec>& Session::inputs() const { return state_->network.inputs; }
const std::vector<TensorSpec>& Session::outputs() const { return state_->network.outputs; }
int Session::threads() const { return state_->options.scheduler->thread_count(); }
Isa Session::isa() const { return *state_->options.isa; }

Precision Session::precision() const { return state_->options.precision; }

Outputs Session::run(NamedList<ConstTensorView> inputs) { return run(inputs, RunOptions()); }

Outputs Session::run(NamedList<ConstTensorView> inputs, const RunOptions& options) {
  return state_->serve_run(options, [&](State& own) {
    State& state = own.take_inputs(inputs);
    Outputs results;
    results.specs_ = own.output_specs;
    results.tensors_.resize(outputs().size());
    NewOutputs memory(outputs(), results.tensors_, [&](int output, const TensorInfo& info) {
      return own.result_pools[output].take(info);
    });
    state.executor.run(state.inputs, memory);
    state.executor.advance_states();
    return results;
  });
}

void Session::run(NamedList<ConstTensorView> inputs, NamedList<TensorView> outputs) {
  run(inputs, outputs, {});
}

void Session::run(NamedList<ConstTensorView> inputs, NamedList<TensorView> outputs,
                  const RunOptions& options) {
  state_->serve_run(options, [&](State& own) {
    const Specs specs = own.network.outputs;
    State& state = own.take_inputs(inputs);
    runtime::sort_by_spec("output", specs, outputs, own.outputs);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      runtime::check_memory("output", specs[i], own.outputs[i]);
    }
    runtime::check_apart(specs, own.outputs, state.inputs);
    CallersOutputs memory(specs, own.outputs);
    state.executor.run(state.inputs, memory);
    state.executor.advance_states();
  });
}

std::vector<gles::Tensor> Session::enqueue(NamedList<gles::Tensor> inputs) {
  return state_->serve([&] {
    state_->take_gpu_inputs(inputs);
    std::vector<gles::Tensor> results(outputs().size());
    NewOutputs memory(outputs(), results, [&](int /*output*/, const TensorInfo& info) {
      return gles::Tensor(*state_->options.context, info);
    });
    state_->executor.enqueue(state_->gpu_inputs, memory);
    state_->executor.advance_states();
    return results;
  });
}

void Session::enqueue(NamedList<gles::Tensor> inputs, NamedList<gles::Tensor> outputs) {
  state_->serve([&] {
    const Specs specs = state_->network.outputs;
    state_->take_gpu_inputs(inputs);
    runtime::sort_by_spec("output", specs, outputs, state_->gpu_outputs);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      runtime::check_memory("output", specs[i], state_->gpu_outputs[i], *state_->options.context);
    }
    runtime::check_apart(specs, state_->gpu_outputs, state_->gpu_inputs);
    CallersOutputs memory(specs, state_->gpu_outputs);
    state_->executor.enqueue(state_->gpu_inputs, memory);
    state_->executor.advance_states();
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
    State& state = state_->take_inputs(inputs);
    return runtime::profile(state.executor, state.inputs, runs);
  });
}

void Session::reset() {
  state_->serve([&] { state_->reset(); });
}

void Session::release_memory() {
  state_->end_idle_siblings();
  state_->serve([&] { state_->release_memory(); });
  os::trim_heap();
}

Plan Session::plan() const {
  return state_->serve([&] { return state_->latest().executor.plan(); });
}

}  // namespace muntin
