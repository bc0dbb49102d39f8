#include <algorithm>
#include <map>

#include "core/math.hpp"
#include "gles/context_state.hpp"
#include "gles/kernel_library.hpp"
#include "gles/kernels/work.hpp"

namespace muntin::gles {

/// A built-in kernel has `work`, and a user's has a shader and its arguments.
class Kernel::State {
 public:
  explicit State(const Context& context) : context(context) {}

  /// The launches for a window, which are kept for as long as they are asked for again.
  const Sequence& sequence_for(const Kernel& kernel, const Window& window) {
    if (!sequence_ || window != window_ || sequence_->lws_hint != kernel.lws_hint_ ||
        sequence_->target != kernel.target_.value_or(context.adapter().target)) {
      auto next = std::make_unique<Sequence>(context);
      next->lws_hint = kernel.lws_hint_;
      next->target = kernel.target_.value_or(next->target);
      work->emit(*next, window);
      sequence_ = std::move(next);
      window_ = window;
    }
    return *sequence_;
  }

  const Program& program_for(const Kernel& kernel, const Window& window) {
    if (work) return sequence_for(kernel, window).program();
    const NDRange usual = window[Window::Y].iterations() > 1 ? NDRange{16, 4} : NDRange{64};
    const NDRange size = fitted(kernel.lws_hint_.value_or(usual), context.adapter().limits);
    if (!program_ || program_->local_size() != size) {
      program_ = KernelLibrary(context).build(shader, size);
    }
    return *program_;
  }

  const Context context;
  std::unique_ptr<Work> work;

  Shader shader;
  std::optional<Arguments> arguments;
  std::vector<std::int32_t> words;
  std::map<unsigned, Tensor> tensors;

 private:
  std::unique_ptr<Sequence> sequence_;
  Window window_;
  std::optional<Program> program_;
};

Kernel::Kernel() = default;
Kernel::Kernel(Kernel&&) noexcept = default;
Kernel& Kernel::operator=(Kernel&&) noexcept = default;
Kernel::~Kernel() = default;

Kernel::State& Kernel::state() const {
  if (!state_) fail(ErrorCode::InvalidArgument, "{}: the kernel is not configured", name());
  return *state_;
}

void Kernel::run(const Window& window) {
  check_window(window);
  if (window.iterations() == 0) return;
  const Context::Scope scope(state().context);
  in_context([&] { return name(); }, [&] { execute(window); });
}

Program Kernel::kernel() const {
  const Context::Scope scope(state().context);
  return in_context([&] { return name(); }, [&] { return state_->program_for(*this, window()); });
}

void Kernel::set_lws_hint(const NDRange& size) {
  require(std::min({size.x, size.y, size.z}) > 0, "the work-group size {} is not positive", size);
  lws_hint_ = size;
}

void Kernel::set_target(GpuTarget target) { target_ = parse_target(to_string(target)); }

GpuTarget Kernel::get_target() const {
  return target_.value_or(state_ ? state_->context.adapter().target : GpuTarget::Generic);
}

void Kernel::configure_work(std::unique_ptr<Work> work, const Window& window) {
  const Context::Scope scope(work->context);
  auto next = std::make_unique<State>(work->context);
  next->work = std::move(work);
  if (window.iterations() > 0) next->sequence_for(*this, window);
  state_ = std::move(next);
  configure_window(window);
}

void Kernel::enqueue_work(const Window& window) { state().sequence_for(*this, window).enqueue(); }

void Kernel::configure_kernel(const Context& context, const Shader& shader, const Window& window) {
  const Context::Scope scope(context);
  auto next = std::make_unique<State>(context);
  next->shader = shader;
  next->arguments.emplace(context);
  next->program_for(*this, window);
  state_ = std::move(next);
  configure_window(window);
}

void Kernel::add_argument(unsigned& idx, std::int32_t value) {
  constexpr unsigned most = 16384 / sizeof value;  // The uniform block that ES 3.1 guarantees.
  require(idx < most, "a shader takes {} arguments at most", most);
  std::vector<std::int32_t>& words = state().words;
  if (idx >= words.size()) words.resize(round_up(idx + 1, 4));
  words[idx++] = value;
}

void Kernel::add_argument(unsigned& idx, float value) { add_argument(idx, Word(value).bits); }

void Kernel::add_tensor_argument(unsigned& idx, const Tensor& tensor, unsigned binding_point,
                                 const Window& window, int rank) {
  const Context::Scope scope(state().context);
  const Index points = state_->context.adapter().limits.storage_blocks;
  require(binding_point < points, "there is no binding point {} among {}", binding_point, points);
  const Binding binding(tensor, state_->context);
  const TensorInfo& info = tensor.info();
  Coordinates start{};
  for (int axis = 0; axis < info.rank(); ++axis) {
    start[axis] = window[axis].start;
    const Index size = info.shape()[-1 - axis];
    require(size == 1 || (start[axis] >= 0 && start[axis] < size),
            "the window {} starts outside {}", window, info);
  }
  for (int axis = 0; axis < rank; ++axis) {
    const bool advances = axis < info.rank() && info.shape()[-1 - axis] > 1;
    add_argument(idx, Word(advances ? info.strides()[-1 - axis] : 0).bits);
  }
  add_argument(idx, Word(binding.offset + offset_of(info, start)).bits);
  state_->tensors[binding_point] = tensor;
}

void Kernel::add_1D_tensor_argument(unsigned& idx, const Tensor& tensor, unsigned binding_point,
                                    const Window& window) {
  add_tensor_argument(idx, tensor, binding_point, window, 1);
}

void Kernel::add_2D_tensor_argument(unsigned& idx, const Tensor& tensor, unsigned binding_point,
                                    const Window& window) {
  add_tensor_argument(idx, tensor, binding_point, window, 2);
}

void Kernel::add_3D_tensor_argument(unsigned& idx, const Tensor& tensor, unsigned binding_point,
                                    const Window& window) {
  add_tensor_argument(idx, tensor, binding_point, window, 3);
}

void Kernel::enqueue(const Window& slice) {
  const Context::Scope scope(state().context);
  const Context& context = state_->context;
  const NDRange size{slice[0].iterations(), slice[1].iterations(), slice[2].iterations()};
  require(volume(size) == slice.iterations() && std::max({size.x, size.y, size.z}) < 1 << 30,
          "the slice {} is not one of up to 2^30 positions along each of X, Y and Z", slice);
  const Program& program = state_->program_for(*this, window());
  const Linked& linked = Program::State::of(program).linked;
  require(std::ssize(state_->words) * 4 >= linked.argument_bytes,
          "the shader's uniform block has {} bytes, but the arguments fill only {}",
          linked.argument_bytes, state_->words.size() * 4);

  std::uint64_t unbound = linked.bindings;
  for (const auto& [point, tensor] : state_->tensors) {
    state_of(context).driver->bind_storage(point, Binding(tensor, context).range);
    unbound &= ~(std::uint64_t{1} << std::min(point, 63U));
  }
  require(unbound == 0, "no tensor was added for the binding point {}", std::countr_zero(unbound));

  const NDRange& local = program.local_size();
  state_->arguments->set(state_->words);
  state_->arguments->dispatch(
      program, {ceil_div(size.x, local.x), ceil_div(size.y, local.y), ceil_div(size.z, local.z)},
      {.positions = {Word(size.x).bits, Word(size.y).bits, Word(size.z).bits},
       .steps = {Word(slice[0].step).bits, Word(slice[1].step).bits, Word(slice[2].step).bits}});
}

}  // namespace muntin::gles
