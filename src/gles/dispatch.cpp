#include "gles/dispatch.hpp"

#include <algorithm>
#include <numeric>

#include "core/math.hpp"
#include "core/shape_math.hpp"
#include "gles/context_state.hpp"
#include "gles/kernel_library.hpp"

namespace muntin::gles {
namespace {

constexpr Index word_bytes = 4;
constexpr Index vector_bytes = 16;

Index alignment(const Limits& limits) { return std::lcm(limits.storage_alignment, vector_bytes); }

/// The largest box of `groups` that one dispatch may start.
NDRange piece_of(const NDRange& groups, const NDRange& limit, Index most_groups) {
  const auto side = [&](Index whole, Index most) {
    const Index size = std::clamp<Index>(std::min(most, most_groups), 1, whole);
    most_groups /= size;
    return size;
  };
  return {side(groups.x, limit.x), side(groups.y, limit.y), side(groups.z, limit.z)};
}

}  // namespace

Binding::Binding(const Tensor& tensor, const Context& context) {
  const Limits& limits = context.adapter().limits;
  const Range used = usable_range(tensor, context);
  const Index start = used.start - (used.start % alignment(limits));
  const Index end = std::max(round_up(used.start + used.bytes, word_bytes), word_bytes);
  if (end - start > limits.storage_block_bytes) {
    fail(ErrorCode::Unsupported, "{} spans {} bytes, but a shader on this GPU reaches only {}",
         tensor.info(), end - start, limits.storage_block_bytes);
  }
  range = {used.buffer, start, end - start};
  if (used.bytes == 0) return;
  offset = static_cast<std::int32_t>(tensor.offset() - (start / element_size(tensor.type())));
}

bool can_bind(Index bytes, const Limits& limits) {
  return bytes + alignment(limits) <= limits.storage_block_bytes;
}

Arguments::Arguments(const Context& context) : storage_(context, 0, Driver::Usage::Arguments) {}

void Arguments::set(std::span<const std::int32_t> words) {
  if (std::ranges::equal(words, words_)) return;
  words_.clear();
  state_of(storage_.context)
      .driver->replace({storage_.whole.buffer, 0, static_cast<Index>(words.size_bytes())},
                       words.data());
  words_.assign(words.begin(), words.end());
}

void Arguments::dispatch(const Program& program, const NDRange& groups, DispatchUniform uniform,
                         Index group_steps) const {
  if (volume(groups) == 0) return;
  Context::State& context = state_of(storage_.context);
  const NDRange most =
      piece_of(groups, context.adapter.limits.work_group_count,
               group_steps == 0 ? volume(groups) : context.watchdog.submission_steps / group_steps);
  context.driver->barrier();  // The pieces need none between them.
  for (Index z = 0; z < groups.z; z += most.z) {
    for (Index y = 0; y < groups.y; y += most.y) {
      for (Index x = 0; x < groups.x; x += most.x) {
        const NDRange piece{std::min(groups.x - x, most.x), std::min(groups.y - y, most.y),
                            std::min(groups.z - z, most.z)};
        uniform.first_group = {Word(x).bits, Word(y).bits, Word(z).bits};
        context.make_room_for(volume(piece) * group_steps);
        context.driver->dispatch(Program::State::of(program).linked, storage_.whole.buffer, uniform,
                                 piece);
      }
    }
  }
}

Dispatch::Dispatch(const Context& context, const Launch& launch)
    : context_(context),
      name_(text("gles/{}{}{}", launch.shader, launch.variant.empty() ? "" : "/", launch.variant)),
      program_(
          KernelLibrary(context).build(built_in(launch.shader, launch.defines), launch.local_size)),
      groups_(launch.groups),
      group_steps_(volume(launch.local_size) * (launch.steps + Watchdog::fixed_steps)),
      arguments_(context),
      multiply_adds_(launch.multiply_adds) {
  const Index most = context.adapter().limits.storage_blocks;
  if (std::ssize(launch.tensors) > most) {
    fail(ErrorCode::Unsupported, "{} takes {} tensors, but a shader on this GPU only {}", name_,
         launch.tensors.size(), most);
  }
  // The buffer must cover the whole block, read or not.
  std::vector<std::int32_t> words = launch.arguments;
  words.resize(
      std::max<Index>(std::ssize(words), Program::State::of(program_).linked.argument_bytes / 4));
  arguments_.set(words);
}

void Dispatch::enqueue(std::span<const Tensor> tensors) const {
  DispatchUniform uniform;
  for (unsigned point = 0; point < tensors.size(); ++point) {
    const Binding binding(tensors[point], context_);
    state_of(context_).driver->bind_storage(point, binding.range);
    uniform.offsets[point] = binding.offset;
  }
  arguments_.dispatch(program_, groups_, uniform, group_steps_);
}

Tensor tensor_at(const Tensor& base, const Operand& operand) {
  const Index start = base.offset() * element_size(base.type()) / element_size(operand.info.type());
  return Storage::view(Storage::of(base), start + operand.offset, operand.info);
}

Operand Sequence::operand_of(const Tensor& tensor) {
  if (tensor.info().empty()) return {};
  bases_.push_back(Storage::view(Storage::of(tensor), 0, with_shape(tensor.info(), {0})));
  return {static_cast<int>(bases_.size() - 1), tensor.offset(), tensor.info()};
}

void Sequence::emit(Launch launch) {
  Step step;
  for (const Operand& operand : launch.tensors) {
    // Whatever a run would refuse is refused now.
    [[maybe_unused]] const Binding checked(
        step.tensors.emplace_back(tensor_at(bases_[operand.buffer], operand)), context);
  }
  step.dispatch = std::make_unique<Dispatch>(context, launch);
  steps_.push_back(std::move(step));
}

const Program& Sequence::program() const {
  require(!steps_.empty(), "there is no program, since there is nothing to compute");
  return steps_.front().dispatch->program();
}

void Sequence::enqueue() const {
  for (const Step& step : steps_) step.dispatch->enqueue(step.tensors);
}

}  // namespace muntin::gles
