#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/error.hpp"
#include "muntin/kernels.hpp"
#include "support/expect.hpp"
#include "support/guarded.hpp"
#include "support/operands.hpp"

namespace muntin::test {

/// A configured kernel and its arguments, in the order of their slots.
struct Job {
  /// Gives `action` the sources and new, poisoned destinations, and returns dst 0.
  Tensor run_with(const std::function<void(const TensorPack&)>& action) const;
  Tensor run(const std::vector<Window>& parts) const;
  Tensor run() const { return run({kernel->window()}); }

  std::unique_ptr<cpu::Kernel> kernel;
  std::vector<Tensor> sources;
  std::vector<TensorInfo> destinations;
};

template <class Subject, class... Args>
std::unique_ptr<cpu::Kernel> configured(Isa isa, Args&&... args) {
  auto kernel = std::make_unique<Subject>();
  kernel->set_isa(isa);
  kernel->configure(args...);
  return kernel;
}

/// Calls `check` for each tier of this machine, with the same random numbers.
void on_every_tier(const std::function<void(Isa, Random&)>& check);

/// A kernel's name, and a way to draw jobs for it that are not empty.
struct JobSource {
  const char* name;
  Job (*draw)(Isa, Random&);
};

inline void PrintTo(const JobSource& source, std::ostream* out) { *out << source.name; }

/// What every kernel promises. Each kernel's test file instantiates it.
class KernelContract : public testing::TestWithParam<JobSource> {};

}  // namespace muntin::test
