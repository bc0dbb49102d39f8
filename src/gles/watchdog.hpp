#pragma once

#include "muntin/gles/adapter.hpp"

namespace muntin::gles {

/// How much work a driver lets run. It kills a submission that takes too long, as Panfrost does
/// after 500 ms, and need not say so. So long dispatches are split, and submitted in pieces.
///
/// Work is counted in steps. A step is one invocation's load of a vector, with up to eight
/// multiply-adds.
struct Watchdog {
  /// For the slowest GPU of the family.
  static Watchdog of(GpuTarget target);

  /// What an invocation spends on finding its place, and on its result.
  static constexpr Index fixed_steps = 8;

  /// The most between two submissions.
  Index submission_steps;
  /// How many iterations all loops of one invocation may make together. This keeps a single work
  /// group, which cannot be split, within a submission.
  Index loop_limit;
};

Watchdog stricter(const Watchdog& a, const Watchdog& b);

}  // namespace muntin::gles
