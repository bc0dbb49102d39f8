#pragma once

#include "muntin/scheduler.hpp"

namespace muntin::bench {

/// Runs nothing but the tier's multiply-adds on every thread, for about a millisecond, and returns
/// the number of floating-point operations done.
double run_fma_loop(Isa isa, Scheduler& scheduler);

}  // namespace muntin::bench
