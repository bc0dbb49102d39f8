#pragma once

#include <functional>
#include <string>
#include <vector>

#include "muntin/gles/context.hpp"

/// Work that is ready to be enqueued.
struct Job {
  std::function<void()> enqueue;
  /// The worst error in the result, as a share of what rounding allows.
  std::function<double()> error;
  double flops = 0;
  /// The fewest that must be read and written.
  double bytes = 0;
};

struct Case {
  std::string name;
  std::function<Job(const muntin::gles::Context&)> prepare;
};

/// The first is a plain copy, whose bandwidth the others are compared with. `side` is that of the
/// largest product's matrices; the other sizes follow from it.
std::vector<Case> cases(muntin::Index side);
