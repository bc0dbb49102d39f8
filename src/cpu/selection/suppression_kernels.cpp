#include "cpu/selection/suppression_kernels.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/interruption.hpp"
#include "cpu/selection/sort_key.hpp"

namespace muntin::cpu {
namespace {

/// Lists the boxes whose score exceeds the threshold, if there is one, and returns their number.
Index find_candidates(std::span<const float> scores, std::optional<float> threshold,
                      std::int64_t* entries) {
  // A run of fixed length is vectorised, and most have no candidate.
  constexpr Index run = 16;
  Index count = 0;
  for (Index first = 0; first < std::ssize(scores); first += run) {
    const Index end = std::min(first + run, std::ssize(scores));
    if (threshold && end - first == run) {
      int any = 0;
      for (Index i = 0; i < run; ++i) any |= int{scores[first + i] > *threshold};
      if (any == 0) continue;
    }
    for (Index box = first; box < end; ++box) {
      const float score = scores[box];
      entries[count] = entry_of(~sort_key(std::isnan(score) ? -HUGE_VALF : score), box);
      count += Index{!threshold || score > *threshold};
    }
  }
  return count;
}

}  // namespace

SuppressionKernel::SuppressionKernel(Isa /*isa*/, const ops::SuppressBoxes& op,
                                     const TensorInfo& scores, const TensorInfo& dst)
    : op_(op), classes_(scores.shape()[1]), boxes_(scores.shape()[2]), most_(dst.shape()[1] - 1) {
  set_up(
      {.name = "SuppressionKernel",
       .window = Window({dst.shape()[0]}),
       .cycles = static_cast<double>(2 * boxes_),
       .scratch_bytes = (boxes_ * Index{sizeof(std::int64_t)}) + (most_ * Index{sizeof(ops::Box)}),
       .tensors = {{Slot::Src1, scores}, {Slot::Dst0, dst}}});
}

void SuppressionKernel::execute(const TensorPack& tensors, const Window& window,
                                const ThreadInfo& info) const {
  std::array<ConstTensorView, 5> views;
  for (int i = 0; i < std::ssize(views); ++i) {
    if (const ConstTensorView* view = tensors.get_const_tensor(src_slot(i))) views[i] = *view;
  }
  const ops::InputViews inputs(views);
  const float most_overlap = ops::SuppressBoxes::overlap_limit(inputs);
  std::optional<float> threshold;
  if (inputs.has(4)) threshold = *data_of<float>(inputs[4]);
  auto* entries = scratch<std::int64_t>(tensors, info);
  auto* kept = reinterpret_cast<ops::Box*>(entries + boxes_);

  for (Index list = window[Window::X].start; list < window[Window::X].end; ++list) {
    const float* boxes = source(tensors) + (list / classes_ * boxes_ * 4);
    const std::span scores(source(tensors, Slot::Src1) + (list * boxes_), boxes_);
    std::int32_t* row = destination<std::int32_t>(tensors) + (list * (most_ + 1));
    // A heap, since the limit is often reached long before the last candidate.
    Index left = find_candidates(scores, threshold, entries);
    std::make_heap(entries, entries + left, std::greater());
    std::int32_t count = 0;
    while (left > 0 && count < most_) {
      if (left % 64 == 0) allow_interruption(64 * 10 * static_cast<double>(count));
      std::pop_heap(entries, entries + left, std::greater());
      const Index number = position_of(entries[--left]);
      const ops::Box box = op_.box_at(boxes + (4 * number));
      const auto hides = [&](const ops::Box& better) {
        return ops::overlap_of(better, box) > most_overlap;
      };
      if (std::any_of(kept, kept + count, hides)) continue;
      kept[count] = box;
      row[++count] = static_cast<std::int32_t>(number);
    }
    row[0] = count;
  }
}

ListBoxesKernel::ListBoxesKernel(Isa /*isa*/, Index classes, const TensorInfo& src,
                                 const TensorInfo& dst)
    : classes_(classes) {
  set_up({.name = "ListBoxesKernel",
          .window = Window({1}),
          .tensors = {{Slot::Src0, src}, {Slot::Dst0, dst}}});
}

void ListBoxesKernel::execute(const TensorPack& tensors, const Window& /*window*/,
                              const ThreadInfo& /*info*/) const {
  const Shape& shape = tensors.get_const_tensor(Slot::Src0)->shape();
  Index* next = destination<Index>(tensors);
  for (Index list = 0; list < shape[0]; ++list) {
    const std::int32_t* row = source<std::int32_t>(tensors) + (list * shape[1]);
    for (const Index box : std::span(row + 1, row[0])) {
      next = std::ranges::copy(std::array{list / classes_, list % classes_, box}, next).out;
    }
  }
  *data_of<Index>(*tensors.get_tensor(count_slot)) = (next - destination<Index>(tensors)) / 3;
}

}  // namespace muntin::cpu
