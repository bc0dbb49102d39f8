#include "muntin/tensor_pack.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace muntin {

std::string to_string(Slot slot) {
  return text("{} {}", is_dst(slot) ? "dst" : "src", static_cast<int>(slot) / 2);
}

TensorPack::Entry::Entry(Slot slot, const ConstTensorView& tensor)
    : slot_(slot), tensor_(const_cast<void*>(tensor.data()), tensor.info()) {}

TensorPack::Entry::Entry(Slot slot, const TensorView& tensor)
    : Entry(slot, static_cast<const ConstTensorView&>(tensor)) {
  writable_ = true;
}

TensorPack::TensorPack(std::initializer_list<Entry> entries) {
  entries_.reserve(entries.size());
  for (const Entry& entry : entries) set(entry);
}

void TensorPack::set(Entry entry) {
  const auto found = std::ranges::find(entries_, entry.slot_, &Entry::slot_);
  if (found == entries_.end()) {
    entries_.push_back(std::move(entry));
  } else {
    *found = std::move(entry);
  }
}

}  // namespace muntin
