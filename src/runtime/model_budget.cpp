#include "runtime/model_budget.hpp"

#include <thread>

#include "platform/cgroup.hpp"
#include "platform/fork.hpp"

namespace muntin::runtime {
namespace {

Index usable_memory() {
  const Index machine = MemoryBudget().limit();
  return std::min(machine, cgroup_memory_limit().value_or(machine));
}

}  // namespace

ModelBudget::ModelBudget(std::optional<Index> limit)
    : MemoryBudget(limit ? *limit : usable_memory()) {}

void ModelBudget::add(Tenant& tenant) {
  const auto guard = hold_off_forks();
  tenants_.push_back(&tenant);
}

void ModelBudget::remove(Tenant& tenant) {
  {
    const auto guard = hold_off_forks();
    std::erase(tenants_, &tenant);
  }
  while (tenant.visitors_ > 0) std::this_thread::yield();
}

void ModelBudget::make_room() {
  for (std::size_t i = 0;; ++i) {
    auto guard = hold_off_forks();
    if (i >= tenants_.size()) return;
    Tenant& tenant = *tenants_[i];
    ++tenant.visitors_;
    guard.unlock();
    tenant.release_if_idle();
    --tenant.visitors_;
  }
}

}  // namespace muntin::runtime
