#include "cpu/fusion/chain_kernel.hpp"

#include "cpu/kernels/range.hpp"

namespace muntin::cpu {
namespace {

/// In elements. A smaller piece would spend more on calling its kernels than L1 saves.
constexpr Index largest_piece = 8192;

}  // namespace

ChainKernel::ChainKernel(std::vector<Link> links, const Shape& shape, int threads)
    : links_(std::move(links)), dense_(shape, DataType::U8), packs_(threads) {
  Window window(shape);
  Index inner = 1;
  for (; axis_ + 1 < shape.rank() && inner * window[axis_].end <= largest_piece; ++axis_) {
    inner *= window[axis_].end;
    window.set(axis_, {});
  }
  const Index size = window[axis_].end;
  const Index step = even_piece(size, largest_piece / inner, axis_ == 0 ? memory_alignment : 1);
  window.set(axis_, {0, size, step});

  Index link_scratch = 0;
  for (const Link& link : links_) {
    const auto* engine_kernel = dynamic_cast<const EngineKernel*>(link.kernel.get());
    if (engine_kernel != nullptr) {
      link_scratch = std::max(link_scratch, engine_kernel->scratch_bytes());
    }
    TensorPack pack{{scratch_slot, TensorView()}};
    for (const Argument& argument : link.arguments) {
      pack.set({argument.slot, TensorView()});
      if (argument.outer || argument.inner + 1 < std::ssize(offsets_)) continue;
      const Index bytes = inner * step * element_size(argument.info.type());
      offsets_.push_back(offsets_.back() + round_up(bytes, memory_alignment));
    }
    for (std::vector<TensorPack>& packs : packs_) packs.push_back(pack);
  }
  const auto kind = [](const Link& link) {
    return link.kernel->name().substr(0, link.kernel->name().find('/'));
  };
  set_up({.name = text("ChainKernel/{}", join(links_, ", ", kind)),
          .window = window,
          .cycles = static_cast<double>(inner * step * std::ssize(links_)) / 4,
          .scratch_bytes = offsets_.back() + link_scratch});
}

Window ChainKernel::piece_at(const Coordinates& at) const {
  Window piece(dense_.shape());
  for (int axis = axis_; axis < dense_.rank(); ++axis) {
    piece.set(axis, {at[axis], std::min(at[axis] + window()[axis].step, window()[axis].end)});
  }
  return piece;
}

void ChainKernel::execute(const TensorPack& tensors, const Window& window,
                          const ThreadInfo& info) const {
  auto* memory = scratch<std::byte>(tensors, info);
  std::vector<TensorPack>& packs = packs_[info.thread_id];
  for (std::size_t i = 0; i < links_.size(); ++i) {
    packs[i].set({scratch_slot, TensorView(memory + offsets_.back(), TensorInfo())});
    for (const auto& [slot, layout, outer, inner] : links_[i].arguments) {
      if (!outer) continue;
      is_dst(slot) ? packs[i].set({slot, *tensors.get_tensor(*outer)})
                   : packs[i].set({slot, *tensors.get_const_tensor(*outer)});
    }
  }
  const ThreadInfo alone{.cpu_info = info.cpu_info};
  for (const Coordinates& at : window) {
    const Window piece = piece_at(at);
    const Index first = offset_of(dense_, at);
    for (std::size_t i = 0; i < links_.size(); ++i) {
      for (const auto& [slot, layout, outer, inner] : links_[i].arguments) {
        if (outer) continue;
        // Where the whole tensor would start.
        std::byte* origin = memory + offsets_[inner] - (first * element_size(layout.type()));
        packs[i].set({slot, TensorView(origin, layout)});
      }
      links_[i].kernel->run_op(packs[i], piece, alone);
    }
  }
}

}  // namespace muntin::cpu
