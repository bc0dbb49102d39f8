#include "cpu/selection/top_kernel.hpp"

#include <algorithm>

#include "cpu/selection/sort_key.hpp"

namespace muntin::cpu {
namespace {

/// Elements are looked at in runs of a fixed length, which the compiler vectorises.
constexpr Index top_run = 16;
/// So few are kept in order as they come.
constexpr Index few_kept = 8;

}  // namespace

TopKernel::TopKernel(Isa /*isa*/, bool largest, const TensorInfo& src, const TensorInfo& dst)
    : flip_(largest ? -1 : 0),
      columns_(src.shape()[1]),
      k_(dst.shape()[1]),
      room_(std::min(2 * k_, columns_)) {
  set_up({.name = "TopKernel",
          .window = Window({src.shape()[0]}),
          .cycles = static_cast<double>(columns_ + (100 * k_)),
          .scratch_bytes = (room_ + top_run) * Index{sizeof(std::int64_t)},
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

template <class T>
void TopKernel::select(const T* row, std::int64_t* entries) const {
  const auto key_at = [row, flip = flip_](Index i) { return sort_key(row[i]) ^ flip; };
  const Index k = k_;
  // In a short row the best changes too often for a branch to be predicted.
  if (k == 1 && columns_ <= 16 * top_run) {
    std::int64_t best = entry_of(key_at(0), 0);
    for (Index i = 1; i < columns_; ++i) best = std::min(best, entry_of(key_at(i), i));
    entries[0] = best;
    return;
  }
  const bool stays_sorted = k <= few_kept;
  Index count = stays_sorted ? k : room_;
  for (Index i = 0; i < count; ++i) entries[i] = entry_of(key_at(i), i);
  const auto drop_worse = [&] {
    std::nth_element(entries, entries + k - 1, entries + std::exchange(count, k));
    return key_of(entries[k - 1]);
  };
  if (stays_sorted) std::sort(entries, entries + k);

  // Only what beats the k-th best so far can count, and soon hardly anything does.
  Index next = count;
  for (std::int32_t limit = stays_sorted ? key_of(entries[k - 1]) : drop_worse();
       next < columns_;) {
    const Index end = std::min(next + top_run, columns_);
    if (end - next == top_run) {
      int beats = 0;
      for (Index i = 0; i < top_run; ++i) beats |= int{key_at(next + i) < limit};
      if (beats == 0) next = end;
    }
    for (; next < end; ++next) {
      std::int64_t entry = entry_of(key_at(next), next);
      if (!stays_sorted) {
        entries[count] = entry;
        count += Index{key_of(entry) < limit};
      } else if (key_of(entry) < limit) {
        for (Index i = 0; i < k; ++i)
          entry = std::max(entry, std::exchange(entries[i], std::min(entries[i], entry)));
        limit = key_of(entries[k - 1]);
      }
    }
    if (count >= room_ && count > k) limit = drop_worse();
  }
  if (stays_sorted) return;
  drop_worse();
  std::sort(entries, entries + k);
}

void TopKernel::execute(const TensorPack& tensors, const Window& window,
                        const ThreadInfo& info) const {
  auto* entries = scratch<std::int64_t>(tensors, info);
  const bool is_real = tensors.get_const_tensor(Slot::Src0)->type() == DataType::F32;
  for (Index row = window[Window::X].start; row < window[Window::X].end; ++row) {
    is_real ? select(source<float>(tensors) + (row * columns_), entries)
            : select(source<std::int32_t>(tensors) + (row * columns_), entries);
    std::transform(entries, entries + k_, destination<Index>(tensors) + (row * k_), position_of);
  }
}

}  // namespace muntin::cpu
