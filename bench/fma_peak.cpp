#include "fma_peak.hpp"

namespace muntin::bench {
namespace {

constexpr int chains = 12;
constexpr int steps = 500'000;

/// Returns the operations done. The chains are independent, and outnumber latency times ports.
template <class Vector>
[[gnu::always_inline]] inline double multiply_add() {
  static volatile float opaque = 0.5F;
  const Vector factor = Vector{} + opaque;
  Vector sums[chains];
#pragma GCC unroll chains
  for (Vector& sum : sums) sum = Vector{} + opaque;
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll chains
    for (Vector& sum : sums) sum = (sum * factor) + factor;
  }
#pragma GCC unroll chains
  for (const Vector& sum : sums) asm volatile("" : : "m"(sum));
  return 2.0 * steps * chains * sizeof(Vector) / sizeof(float);
}

using Vector128 [[gnu::vector_size(16)]] = float;
using Vector256 [[gnu::vector_size(32)]] = float;
using Vector512 [[gnu::vector_size(64)]] = float;

#if defined(__x86_64__)
[[gnu::target("avx2,fma")]]
#endif
double multiply_add_256() {
  return multiply_add<Vector256>();
}

#if defined(__x86_64__)
[[gnu::target("avx512f")]]
#endif
double multiply_add_512() {
  return multiply_add<Vector512>();
}

double multiply_add_on(Isa isa) {
  if (includes(isa, Isa::Avx512)) return multiply_add_512();
  return includes(isa, Isa::Avx2) ? multiply_add_256() : multiply_add<Vector128>();
}

class Loops final : public Scheduler::Tasks {
 public:
  explicit Loops(Isa isa) : isa_(isa) {}

  void run(int task, int /*thread*/) noexcept override {
    const double done = multiply_add_on(isa_);
    if (task == 0) operations_per_task = done;
  }

  double operations_per_task = 0;

 private:
  Isa isa_;
};

}  // namespace

double run_fma_loop(Isa isa, Scheduler& scheduler) {
  Loops loops(isa);
  scheduler.run_tasks(scheduler.thread_count(), loops);
  return loops.operations_per_task * scheduler.thread_count();
}

}  // namespace muntin::bench
