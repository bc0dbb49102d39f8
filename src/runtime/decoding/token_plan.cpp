#include "runtime/decoding/token_plan.hpp"

#include <algorithm>
#include <cstring>

#include "core/tensor_views.hpp"
#include "muntin/scheduler.hpp"
#include "ops/elements.hpp"
#include "runtime/timeline.hpp"

namespace muntin::runtime {

TokenPlan::TokenPlan(TokenGraph graph, int past, std::span<const ConstTensorView> inputs,
                     const SessionResources& resources)
    : graph_(std::move(graph)),
      past_(past),
      scheduler_(resources.cpu.scheduler),
      planned_length_(inputs[past].shape()[-2]),
      length_(planned_length_),
      prelude_(graph_.prelude) {
  prelude_.run(inputs);
  for (const ValueId input : graph_.prelude.inputs)
    about_inputs_.push_back(assume(input, std::ranges::count(graph_.conditions, input) > 0));
  for (const ValueId condition : graph_.conditions)
    about_prelude_.push_back(assume(condition, true));

  const Staging staging = divide_into_stages(graph_.body);
  require(staging.stages.size() == 1, "a shape depends on the tokens");
  stage_ = staging.stages.front();
  std::vector<ConstTensorView> imports;
  for (const Stage::Import& import : stage_.imports) {
    imports.push_back(prelude_[import.value]);
    about_prelude_.push_back(assume(import.value, import.is_watched));
  }
  executable_.emplace(plan_stage(graph_.body, staging, stage_, imports, resources), graph_.body);
  executable_->bind_arena(arena_.at_least(executable_->arena_bytes(Device::Cpu)));

  // The exports of one stage are in the order of the outputs.
  for (int output = 0; output < std::ssize(stage_.exports); ++output) {
    if (const std::optional<ValueId> input = graph_.appended_to[output]) {
      presents_.push_back({output, *input, Tensor(executable_->export_info(output))});
      executable_->bind_export(output, presents_.back().row.data());
    }
  }
}

TokenPlan::Assumption TokenPlan::assume(ValueId value, bool keeps_elements) const {
  const auto axis = graph_.growing_axes.find(value);
  return {value, prelude_[value].info(),
          axis != graph_.growing_axes.end() ? std::optional(axis->second) : std::nullopt,
          keeps_elements ? Tensor::copy_of(prelude_[value]) : Tensor()};
}

bool TokenPlan::holds(const Assumption& assumption, const ConstTensorView& tensor) const {
  const auto& [value, info, axis, elements] = assumption;
  if (axis) {
    Shape shape = info.shape();
    shape[*axis] += length_ - planned_length_;
    return tensor.shape() == shape;
  }
  return tensor.info() == info && (elements.info().elements() == 0 ||
                                   std::memcmp(tensor.data(), elements.data(), info.bytes()) == 0);
}

bool TokenPlan::holds(const TokenGraph::Count& count) const {
  const ConstTensorView& tensor = prelude_[count.value];
  for (Index i = 0; i < tensor.info().elements(); ++i) {
    if (ops::integer_at(tensor, i) != length_ + count.offset) return false;
  }
  return true;
}

bool TokenPlan::prepare(std::span<const ConstTensorView> inputs) {
  length_ = inputs[past_].shape()[-2];
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!holds(about_inputs_[i], inputs[i])) return false;
  }
  prelude_.run(inputs);
  return std::ranges::all_of(
             about_prelude_,
             [&](const Assumption& one) { return holds(one, prelude_[one.value]); }) &&
         std::ranges::all_of(graph_.counts,
                             [&](const TokenGraph::Count& count) { return holds(count); });
}

void TokenPlan::run(OutputSource& outputs, Timeline* timeline) {
  for (std::size_t i = 0; i < stage_.imports.size(); ++i) {
    const ValueId value = stage_.imports[i].value;
    if (graph_.growing_axes.contains(value)) {
      executable_->bind_growing_import(i, prelude_[value]);
    } else {
      executable_->bind_import(i, const_cast<void*>(prelude_[value].data()));
    }
  }
  for (int output = 0; output < std::ssize(stage_.exports); ++output) {
    if (graph_.appended_to[output]) continue;
    executable_->bind_export(output, outputs.memory_for(output, executable_->export_info(output)));
  }
  for (Present& present : presents_) {
    Shape shape = present.row.shape();
    shape[-2] = length_ + 1;
    const TensorInfo info = with_shape(present.row.info(), shape);
    present.whole = {std::get<void*>(outputs.memory_for(present.output, info)), info};
  }
  timeline != nullptr ? timeline->record(*executable_) : executable_->run(scheduler_);
  if (!presents_.empty()) write_presents();
}

void TokenPlan::write_presents() {
  struct Copies final : Scheduler::Tasks {
    explicit Copies(const TokenPlan& plan) : plan(plan) {}

    void run(int task, int /*thread*/) noexcept override {
      const Present& present = plan.presents_[task];
      const auto rows = [&](Index first, Index count) {
        const TensorInfo& info = present.whole.info();
        return view_of(present.whole, slab(info, info.rank() - 2, first, count));
      };
      copy_elements(plan.prelude_[present.past], rows(0, plan.length_));
      copy_elements(present.row, rows(plan.length_, 1));
    }

    const TokenPlan& plan;
  } copies(*this);
  scheduler_.run_tasks(static_cast<int>(presents_.size()), copies);
}

}  // namespace muntin::runtime
