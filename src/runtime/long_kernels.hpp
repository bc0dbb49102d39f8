#pragma once

/// @file
/// Keeps a run open to interruption while one kernel has work for a long time.

#include "core/interruption.hpp"
#include "muntin/scheduler.hpp"

namespace muntin::runtime {

/// Roughly, for its whole window.
double estimated_cycles(const cpu::Kernel& kernel);

/// What one thread may do between two chances to stop: 10 to 20 ms.
inline constexpr double most_uninterrupted_cycles = 4e7;

/// As `Scheduler::schedule_op`, but a slice of the window at a time.
void schedule_in_slices(Scheduler& scheduler, const cpu::Kernel& kernel, const TensorPack& tensors,
                        Interruption& interruption);

}  // namespace muntin::runtime
