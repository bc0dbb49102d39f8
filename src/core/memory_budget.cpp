#include "core/memory_budget.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"

namespace muntin {
namespace {

thread_local MemoryBudget* budget_in_scope = nullptr;

Index machine_memory() { return Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

}  // namespace

MemoryBudget::Scope::Scope(MemoryBudget& budget)
    : previous_(std::exchange(budget_in_scope, &budget)) {}

MemoryBudget::Scope::~Scope() { budget_in_scope = previous_; }

MemoryBudget::MemoryBudget(std::optional<Index> limit) : limit_(limit ? *limit : machine_memory()) {
  require(limit_ > 0, "the memory limit must be above 0, not {}", limit_);
}

std::shared_ptr<MemoryBudget> MemoryBudget::current() {
  return budget_in_scope == nullptr ? nullptr : budget_in_scope->shared_from_this();
}

void MemoryBudget::take(Index bytes) {
  Index taken = taken_;
  do {
    if (bytes > limit_ - taken) {
      fail(ErrorCode::OutOfMemory,
           "{} more bytes, with {} in use, would pass the memory limit of {} bytes", bytes, taken,
           limit_);
    }
  } while (!taken_.compare_exchange_weak(taken, taken + bytes));
}

void MemoryBudget::check_size(const TensorInfo& info) {
  if (budget_in_scope == nullptr) return;
  Index bytes = element_size(info.type());
  for (const Index size : info.shape()) bytes *= std::max<Index>(size, 1);
  if (bytes <= budget_in_scope->limit_) return;
  fail(ErrorCode::OutOfMemory, "a tensor of {} is too large for the memory limit of {} bytes", info,
       budget_in_scope->limit_);
}

}  // namespace muntin
