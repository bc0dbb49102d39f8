#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "muntin/tensor.hpp"

namespace muntin {

/// The memory that a model, its sessions and their results may hold together. `allocate` draws on
/// the budget that is in scope on its thread, if there is one.
class MemoryBudget {
 public:
  /// Puts a budget in charge of this thread for as long as it lives.
  class Scope {
   public:
    /// A new budget of the machine's memory.
    Scope();
    explicit Scope(std::shared_ptr<MemoryBudget> budget);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    friend class MemoryBudget;
    std::shared_ptr<MemoryBudget> budget_;
    const Scope* previous_;
  };

  /// Without a limit, it is the machine's memory.
  explicit MemoryBudget(std::optional<Index> limit = {});
  virtual ~MemoryBudget() = default;
  /// Null outside a scope.
  static std::shared_ptr<MemoryBudget> current();

  Index limit() const { return limit_; }
  /// Throws OutOfMemory, and takes nothing, if so much is not left.
  void take(Index bytes);
  void give_back(Index bytes) { taken_ -= bytes; }

  /// Throws OutOfMemory if this tensor alone is beyond the current budget. That bounds the tables
  /// and loops that follow its sizes, even if it is never allocated. So a size of 0 counts as 1.
  static void check_size(const TensorInfo& info);

 private:
  /// Frees what can be done without, before `take` gives up.
  virtual void make_room() {}

  Index limit_;
  std::atomic<Index> taken_ = 0;
};

/// Bytes of the budget that is in scope, held until the last copy of this is gone. Besides tensors,
/// operators count their own tables so, or many nodes that share a constant could hold any amount.
class Reservation {
 public:
  Reservation() = default;
  /// Throws OutOfMemory if so much is not left.
  explicit Reservation(Index bytes);

 private:
  std::shared_ptr<const void> claim_;
};

}  // namespace muntin
