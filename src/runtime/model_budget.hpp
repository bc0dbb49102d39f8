#pragma once

#include <atomic>
#include <vector>

#include "core/memory_budget.hpp"

namespace muntin::runtime {

/// A model's memory. When it runs short, idle sessions give theirs back.
class ModelBudget final : public MemoryBudget {
 public:
  /// Something with memory that it can make again.
  class Tenant {
   public:
    virtual ~Tenant() = default;
    /// Does nothing if it is in use, by this thread or another.
    virtual void release_if_idle() = 0;

   private:
    friend class ModelBudget;
    std::atomic<int> visitors_ = 0;
  };

  /// By default, what the machine and the process's cgroup allow.
  explicit ModelBudget(std::optional<Index> limit = {});

  void add(Tenant& tenant);
  /// Waits until no other thread is asking it.
  void remove(Tenant& tenant);

 private:
  void make_room() override;

  std::vector<Tenant*> tenants_;
};

}  // namespace muntin::runtime
