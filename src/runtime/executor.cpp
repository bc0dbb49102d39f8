#include "runtime/executor.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "core/memory_budget.hpp"
#include "runtime/decoding/token_planner.hpp"
#include "runtime/loop_runner.hpp"
#include "runtime/timeline.hpp"

namespace muntin::runtime {
namespace {

/// What a session's plans may hold, or if that is less, their share of the memory limit.
constexpr Index most_plan_bytes = Index{64} << 20;
constexpr Index plans_share = 16;
/// A smaller plan counts as this, since the search for a plan passes all of them.
constexpr Index least_plan_bytes = Index{128} << 10;
/// A stage keeps so many, whatever their size.
constexpr std::size_t least_plans = 4;

/// `dense` has the shape and type of `tensor`.
bool same_elements(const ConstTensorView& tensor, const Tensor& dense) {
  if (tensor.info().is_dense()) {
    return std::memcmp(tensor.data(), dense.data(), dense.info().bytes()) == 0;
  }
  const Index size = element_size(dense.type());
  const LoopNest<2> loops(Window(dense.shape()), {tensor.info().strides(), dense.info().strides()});
  bool same = true;
  loops.for_each_element([&](const auto& at) {
    same = same && std::memcmp(data_of<std::byte>(tensor) + (at[0] * size),
                               data_of<std::byte>(dense) + (at[1] * size), size) == 0;
  });
  return same;
}

}  // namespace

Executor::Executor(const graph::Graph& graph, const SessionResources& resources,
                   std::vector<Tensor> states)
    : graph_(graph),
      resources_(resources),
      staging_(divide_into_stages(graph, static_cast<int>(states.size()))),
      caches_(staging_.stages.size()),
      initial_states_(std::move(states)),
      states_(initial_states_.size()) {
  for (std::size_t index = 0; index < caches_.size(); ++index) {
    caches_[index].exports.resize(staging_.stages[index].exports.size());
  }
  reset_states();
}

Executor::~Executor() = default;

void Executor::expect_tokens(const DecoderSignature& signature) {
  tokens_ = TokenPlanner::create(graph_, staging_, signature, resources_);
  resources_.cpu.narrows_weights = tokens_ != nullptr;
}

void Executor::advance_states() { std::ranges::for_each(states_, &DoubleBuffer::advance); }

void Executor::reset_states() {
  for (std::size_t i = 0; i < states_.size(); ++i) states_[i].start_from(initial_states_[i]);
}

template <class Action>
decltype(auto) Executor::recovering(const Action& action) {
  for (bool held_memory = arena_.memory != nullptr;; held_memory = false) {
    try {
      return action();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::OutOfMemory) throw;
      release_memory();
      if (!held_memory) throw;
    } catch (const std::bad_alloc&) {
      release_memory();
      throw;
    }
  }
}

void Executor::release_memory() {
  for (StageCache& cache : caches_) {
    cache.plans.clear();
    cache.loop.reset();
    std::ranges::fill(cache.exports, GrowingBuffer());
  }
  if (tokens_) tokens_->release_memory();
  arena_ = {};
  gpu_arena_ = {};
}

void Executor::set_inputs(std::span<const ConstTensorView> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) tensors_[graph_.inputs[i]] = inputs[i];
  const std::span states = std::span(graph_.inputs).last(states_.size());
  for (std::size_t i = 0; i < states.size(); ++i) tensors_[states[i]] = states_[i].current();
}

bool Executor::suits_imports(const Stage& stage, const CachedPlan& cached) const {
  if (cached.boundary != resources_.boundary) return false;
  for (std::size_t i = 0; i < stage.imports.size(); ++i) {
    const ConstTensorView& tensor = tensors_.at(stage.imports[i].value);
    const Tensor& watched = cached.watched[i];
    if (tensor.info() != cached.infos[i]) return false;
    if (watched.info().elements() > 0 && !same_elements(tensor, watched)) return false;
  }
  return true;
}

Executor::CachedPlan Executor::plan_anew(const Stage& stage) const {
  std::vector<ConstTensorView> imports;
  imports.reserve(stage.imports.size());
  for (const Stage::Import& import : stage.imports) imports.push_back(tensors_.at(import.value));
  CachedPlan cached{{plan_stage(graph_, staging_, stage, imports, resources_), graph_},
                    resources_.boundary};
  for (std::size_t i = 0; i < imports.size(); ++i) {
    const bool is_watched = stage.imports[i].is_watched && !imports[i].info().empty();
    cached.infos.push_back(imports[i].info());
    cached.watched.push_back(is_watched ? Tensor::copy_of(imports[i]) : Tensor());
    cached.bytes += cached.watched.back().info().bytes();
  }
  cached.bytes = std::max(cached.bytes + cached.executable.own_bytes(), least_plan_bytes);
  return cached;
}

void Executor::keep(StageCache& cache, CachedPlan plan) const {
  if (cache.plans.empty()) cache.plan_bytes = 0;
  cache.plans.push_front(std::move(plan));
  cache.plan_bytes += cache.plans.front().bytes;
  const Index allowed = std::min(most_plan_bytes, MemoryBudget::current()->limit() / plans_share) /
                        std::ssize(caches_);
  while (cache.plan_bytes > allowed && cache.plans.size() > least_plans) {
    cache.plan_bytes -= cache.plans.back().bytes;
    cache.plans.pop_back();
  }
}

Executable& Executor::prepare(std::size_t index) {
  const Stage& stage = staging_.stages[index];
  std::list<CachedPlan>& plans = caches_[index].plans;
  const auto found = std::ranges::find_if(
      plans, [&](const CachedPlan& cached) { return suits_imports(stage, cached); });
  if (found != plans.end()) {
    plans.splice(plans.begin(), plans, found);
  } else {
    if (!resources_.keeps_plans) plans.clear();
    keep(caches_[index], plan_anew(stage));
  }
  Executable& executable = plans.front().executable;
  executable.bind_arena(arena_.at_least(executable.arena_bytes(Device::Cpu)));
  if (resources_.gles) {
    const TensorInfo bytes({executable.arena_bytes(Device::Gles)}, DataType::U8);
    if (gpu_arena_.info().empty() || gpu_arena_.info().bytes() < bytes.bytes()) {
      gpu_arena_ = gles::Tensor(resources_.gles->context, bytes);
    }
    executable.bind_arena(gpu_arena_);
  }
  return executable;
}

void Executor::run(std::span<const ConstTensorView> inputs, OutputSource& outputs,
                   Timeline* timeline) {
  resources_.boundary = Device::Cpu;
  recovering([&] {
    if (TokenPlan* plan = tokens_ ? tokens_->prepare(inputs) : nullptr)
      return plan->run(outputs, timeline);
    set_inputs(inputs);
    run_stages({}, outputs, timeline);
  });
}

void Executor::enqueue(std::span<const gles::Tensor> inputs, OutputSource& outputs) {
  resources_.boundary = Device::Gles;
  set_inputs({});
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    tensors_[graph_.inputs[i]] = {nullptr, inputs[i].info()};
  }
  recovering([&] { run_stages(inputs, outputs); });
}

void Executor::run_loop(std::size_t index, Timeline* timeline) {
  const int number = staging_.stages[index].first_node;
  const graph::Node& node = graph_.nodes[number];
  graph::at_node(*node.origin, [&] {
    std::unique_ptr<LoopRunner>& loop = caches_[index].loop;
    if (!loop) loop = std::make_unique<LoopRunner>(graph_, number, resources_);
    for (const auto [position, value] : loop->imports()) loop->bind(position, tensors_.at(value));
    loop->run(timeline);
    for (int i = 0; i < std::ssize(node.outputs); ++i) tensors_[node.outputs[i]] = loop->result(i);
  });
}

void Executor::run_stage(std::size_t index, std::span<const gles::Tensor> gpu_inputs,
                         OutputSource& outputs, Timeline* timeline) {
  const Stage& stage = staging_.stages[index];
  Executable& executable = prepare(index);
  for (std::size_t i = 0; i < stage.imports.size(); ++i) {
    const Stage::Import& import = stage.imports[i];
    if (import.input && resources_.boundary == Device::Gles) {
      executable.bind_import(i, gpu_inputs[*import.input]);
    } else {
      executable.bind_import(i, const_cast<void*>(tensors_.at(import.value).data()));
    }
  }
  for (std::size_t i = 0; i < stage.exports.size(); ++i) {
    const auto [value, output, state] = stage.exports[i];
    const TensorInfo& info = executable.export_info(i);
    const Memory memory = output  ? outputs.memory_for(*output, info)
                          : state ? states_[*state].memory_for_next(info)
                                  : caches_[index].exports[i].at_least(info.bytes());
    executable.bind_export(i, memory);
    if (!output && !state) tensors_[value] = {std::get<void*>(memory), info};
  }
  timeline != nullptr ? timeline->record(executable) : executable.run(resources_.cpu.scheduler);
}

void Executor::run_stages(std::span<const gles::Tensor> gpu_inputs, OutputSource& outputs,
                          Timeline* timeline) {
  for (std::size_t index = 0; index < caches_.size(); ++index) {
    staging_.stages[index].is_loop ? run_loop(index, timeline)
                                   : run_stage(index, gpu_inputs, outputs, timeline);
  }
}

std::vector<TensorInfo> Executor::reshape(std::span<const ConstTensorView> inputs) {
  std::vector<TensorInfo> outputs(graph_.outputs.size());
  const Stage& stage = staging_.stages.front();
  if (std::ranges::any_of(stage.imports, &Stage::Import::is_watched)) return outputs;
  set_inputs(inputs);
  if (tokens_) tokens_->step_aside();
  const Executable& executable = *recovering([&] { return &prepare(0); });
  for (std::size_t i = 0; i < stage.exports.size(); ++i) {
    if (const auto output = stage.exports[i].output) outputs[*output] = executable.export_info(i);
  }
  return outputs;
}

Plan Executor::plan() const {
  Plan plan;
  if (const TokenPlan* token = tokens_ ? tokens_->latest() : nullptr) {
    token->executable().describe(plan.steps);
    plan.arena_bytes = token->executable().arena_bytes(Device::Cpu);
    return plan;
  }
  Index host_bytes = 0;
  Index gpu_bytes = 0;
  for (const StageCache& cache : caches_) {
    if (cache.loop) {
      const Plan body = cache.loop->plan();
      plan.steps.insert(plan.steps.end(), body.steps.begin(), body.steps.end());
      plan.arena_bytes += body.arena_bytes;
    }
    if (cache.plans.empty()) continue;
    const Executable& executable = cache.plans.front().executable;
    executable.describe(plan.steps);
    host_bytes = std::max(host_bytes, executable.arena_bytes(Device::Cpu));
    gpu_bytes = std::max(gpu_bytes, executable.arena_bytes(Device::Gles));
  }
  plan.arena_bytes += host_bytes + gpu_bytes;
  return plan;
}

}  // namespace muntin::runtime
