#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "muntin/export.hpp"
#include "muntin/tensor.hpp"

namespace muntin {

/// The part that a tensor plays for a kernel. Sources and destinations are numbered in the order
/// of `configure`'s parameters.
enum class Slot : int { Src0 = 0, Src1 = 2, Src2 = 4, Src3 = 6, Dst0 = 1, Dst1 = 3 };

constexpr Slot src_slot(int index) { return static_cast<Slot>(2 * index); }
constexpr Slot dst_slot(int index) { return static_cast<Slot>((2 * index) + 1); }
constexpr bool is_dst(Slot slot) { return static_cast<int>(slot) % 2 == 1; }

/// "src 0", "dst 1".
MUNTIN_API std::string to_string(Slot slot);

/// The tensors of one call of a kernel. It owns none of their memory.
class MUNTIN_API TensorPack {
 public:
  /// A slot and its tensor, which is writable if it came as a `TensorView` or a `Tensor`.
  class Entry {
   public:
    Entry(Slot slot, const ConstTensorView& tensor);
    Entry(Slot slot, const TensorView& tensor);

   private:
    friend class TensorPack;
    Slot slot_;
    TensorView tensor_;
    bool writable_ = false;
  };

  TensorPack() = default;
  TensorPack(std::initializer_list<Entry> entries);

  /// Fills a slot, or replaces what it holds. Only the first allocates.
  void set(Entry entry);
  /// Makes room for so many slots.
  void reserve(std::size_t slots) { entries_.reserve(slots); }
  /// @cond
  /// Moves the tensor that was set as the `position`th.
  void set_address(std::size_t position, void* data) { entries_[position].tensor_.data_ = data; }
  /// @endcond

  /// Null if the slot is empty.
  const ConstTensorView* get_const_tensor(Slot slot) const {
    const Entry* entry = find(slot);
    return entry == nullptr ? nullptr : &entry->tensor_;
  }
  /// Null if the slot is empty or its tensor is read-only.
  const TensorView* get_tensor(Slot slot) const {
    const Entry* entry = find(slot);
    return entry == nullptr || !entry->writable_ ? nullptr : &entry->tensor_;
  }

 private:
  const Entry* find(Slot slot) const {
    for (const Entry& entry : entries_) {
      if (entry.slot_ == slot) return &entry;
    }
    return nullptr;
  }

  std::vector<Entry> entries_;
};

}  // namespace muntin
