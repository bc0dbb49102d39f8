#include "runtime/timeline.hpp"

#include <chrono>

#include "gles/dispatch.hpp"

namespace muntin::runtime {
namespace {

Effort effort_of(const program::Step& step) {
  if (const auto* kernel = dynamic_cast<const cpu::EngineKernel*>(step.kernel.get())) {
    return kernel->effort();
  }
  const auto* dispatch = dynamic_cast<const gles::Dispatch*>(step.kernel.get());
  return {dispatch != nullptr ? dispatch->multiply_adds() : 0};
}

Index tensor_bytes(const program::Step& step) {
  const bool has_scratch = dynamic_cast<const cpu::EngineKernel*>(step.kernel.get()) != nullptr;
  Index bytes = 0;
  for (const auto& [slot, operand] : step.arguments) {
    if (has_scratch && slot == cpu::EngineKernel::scratch_slot) continue;
    Index distinct = element_size(operand.info.type());
    for (int axis = 0; axis < operand.info.rank(); ++axis) {
      if (operand.info.strides()[axis] != 0) distinct *= operand.shape()[axis];
    }
    bytes += distinct;
  }
  return bytes;
}

double median_of(std::vector<double> times) {
  const auto middle = times.begin() + (std::ssize(times) / 2);
  std::ranges::nth_element(times, middle);
  return *middle;
}

}  // namespace

void Timeline::record(const Executable& executable) {
  using Clock = std::chrono::steady_clock;
  const std::vector<program::Step>& steps = executable.steps();
  const auto [start, is_new] = starts_.try_emplace(executable.serial_number(), steps_.size());
  for (std::size_t index = 0; is_new && index < steps.size(); ++index) {
    const program::Step& step = steps[index];
    const Plan::Step names = executable.names_of(step);
    const Effort effort = effort_of(step);
    steps_.push_back({{&executable.graph(), step.node, step.kind},
                      {{.name = names.node,
                        .operation = step.is_move() ? names.kernel : names.operation,
                        .kernel = names.kernel,
                        .device = names.device,
                        .flops = 2 * effort.multiply_adds,
                        .bytes = effort.bytes.value_or(tensor_bytes(step))},
                       effort.is_integer}});
  }
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Clock::time_point before = Clock::now();
    executable.run_step(index, resources_.cpu.scheduler);
    if (steps[index].kind != program::Step::Kind::Cpu) resources_.gles->context.finish();
    const std::chrono::duration<double> taken = Clock::now() - before;
    steps_[start->second + index].times.push_back(taken.count());
  }
}

std::vector<Timeline::Entry> Timeline::entries(int runs) const {
  struct Place {
    std::size_t entry;
    double slowest = 0;
  };
  std::vector<Entry> entries;
  std::map<decltype(Step::owner), Place> places;
  for (const Step& step : steps_) {
    const auto [found, is_new] = places.try_emplace(step.owner, Place{entries.size()});
    if (is_new) {
      entries.push_back(step.entry);
      entries.back().node.flops = 0;
      entries.back().node.bytes = 0;
    }
    Place& place = found->second;
    auto& [node, is_integer] = entries[place.entry];
    // A step in a loop has many turns in a run.
    const double turns = static_cast<double>(step.times.size()) / runs;
    const double seconds = turns * median_of(step.times);
    if (seconds > place.slowest) node.kernel = step.entry.node.kernel;
    place.slowest = std::max(place.slowest, seconds);
    node.seconds += seconds;
    node.flops += turns * step.entry.node.flops;
    node.bytes += static_cast<Index>(turns * static_cast<double>(step.entry.node.bytes));
    is_integer = is_integer || step.entry.is_integer;
  }
  return entries;
}

}  // namespace muntin::runtime
