#include "core/memory_budget.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "platform/os.hpp"

namespace muntin {
namespace {

thread_local const MemoryBudget::Scope* innermost = nullptr;

}  // namespace

MemoryBudget::Scope::Scope() : Scope(std::make_shared<MemoryBudget>()) {}

MemoryBudget::Scope::Scope(std::shared_ptr<MemoryBudget> budget)
    : budget_(std::move(budget)), previous_(std::exchange(innermost, this)) {}

MemoryBudget::Scope::~Scope() { innermost = previous_; }

MemoryBudget::MemoryBudget(std::optional<Index> limit)
    : limit_(limit ? *limit : os::physical_memory()) {
  require(limit_ > 0, "the memory limit must be above 0, not {}", limit_);
}

std::shared_ptr<MemoryBudget> MemoryBudget::current() {
  return innermost == nullptr ? nullptr : innermost->budget_;
}

void MemoryBudget::take(Index bytes) {
  if (bytes > limit_ - taken_ && bytes <= limit_) make_room();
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
  if (innermost == nullptr) return;
  const Index limit = innermost->budget_->limit_;
  Index bytes = element_size(info.type());
  for (const Index size : info.shape()) bytes *= std::max<Index>(size, 1);
  if (bytes <= limit) return;
  fail(ErrorCode::OutOfMemory, "a tensor of {} is too large for the memory limit of {} bytes", info,
       limit);
}

Reservation::Reservation(Index bytes) {
  const std::shared_ptr budget = MemoryBudget::current();
  if (!budget) return;
  budget->take(bytes);
  claim_ = {nullptr, [budget, bytes](const void* /*nothing*/) { budget->give_back(bytes); }};
}

}  // namespace muntin
