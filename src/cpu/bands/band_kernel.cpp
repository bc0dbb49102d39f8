#include "cpu/bands/band_kernel.hpp"

#include <array>
#include <cstring>

namespace muntin::cpu {

Range ChainShape::Layer::sources_of(Range rows) const {
  const Index first = std::clamp<Index>(vertical.source(rows.first, 0), 0, vertical.input);
  const Index end = vertical.source(rows.end() - 1, vertical.kernel - 1) + 1;
  return {first, std::clamp(end, first, vertical.input) - first};
}

std::vector<Index> ChainShape::rows_for(Index rows) const {
  std::vector<Index> counts(layers.size());
  for (Index layer = std::ssize(layers) - 1; layer >= 0; --layer) {
    const ops::SlidingAxis& vertical = layers[layer].vertical;
    counts[layer] = std::min(rows, vertical.output);
    rows = ((counts[layer] - 1) * vertical.stride) + vertical.reach();
  }
  return counts;
}

Index ChainShape::bytes_for(Index rows) const {
  const std::vector<Index> counts = rows_for(rows);
  Index bytes = 0;
  for (std::size_t i = 0; i + 1 < layers.size(); ++i) bytes += counts[i] * layers[i].row_bytes();
  return bytes;
}

/// One thread's way down one image.
class BandKernel::Pass {
 public:
  Pass(const BandKernel& chain, std::byte* scratch, Index image, const ThreadInfo& info)
      : chain_(chain),
        packs_(chain.packs_[info.thread_id]),
        scratch_(scratch),
        image_(image),
        alone_{.cpu_info = info.cpu_info} {}

  /// Computes rows of a layer, after those that they need of the layers before.
  void compute(std::size_t index, Range rows) {
    if (rows.count == 0) return;
    const ChainShape::Layer& layer = chain_.shape_.layers[index];
    if (index > 0) hold(index - 1, layer.sources_of(rows));
    const Band band{image_, rows, layer.vertical.output, layer.width};
    chain_.kernels_[index]->run_op(packs_[index], chain_.banded_[index]->window_of(band), alone_);
  }

 private:
  /// Makes a layer's part of scratch start with these rows, and keeps those that it has already.
  void hold(std::size_t index, Range rows) {
    const ChainShape::Layer& layer = chain_.shape_.layers[index];
    std::byte* start = scratch_ + chain_.offsets_[index];
    const Range before = std::exchange(held_[index], rows);
    const Index kept = std::clamp<Index>(before.end() - rows.first, 0, rows.count);
    if (kept > 0) {
      std::memmove(start, start + ((rows.first - before.first) * layer.row_bytes()),
                   kept * layer.row_bytes());
    }
    // Where the whole tensor would start.
    void* origin = start - (((image_ * layer.vertical.output) + rows.first) * layer.row_bytes());
    rebind(packs_[index], Slot::Dst0, origin);
    rebind(packs_[index + 1], Slot::Src0, origin);
    compute(index, {rows.first + kept, rows.count - kept});
  }

  static void rebind(TensorPack& pack, Slot slot, void* data) {
    pack.set({slot, TensorView(data, pack.get_const_tensor(slot)->info())});
  }

  const BandKernel& chain_;
  std::vector<TensorPack>& packs_;
  std::byte* scratch_;
  Index image_;
  ThreadInfo alone_;
  std::array<Range, most_layers> held_;
};

BandKernel::BandKernel(std::vector<Layer> layers, ChainShape shape, Index band_bytes, int threads)
    : shape_(std::move(shape)), packs_(threads) {
  const ChainShape::Layer& last = shape_.layers.back();
  const Index height = last.vertical.output;
  while (band_rows_ < height && shape_.bytes_for(band_rows_ + 1) <= band_bytes) ++band_rows_;
  const std::vector<Index> rows = shape_.rows_for(band_rows_);
  for (std::size_t i = 0; i + 1 < layers.size(); ++i) {
    offsets_.push_back(offsets_.back() +
                       round_up(rows[i] * shape_.layers[i].row_bytes(), memory_alignment));
  }

  Effort effort;
  Index layer_scratch = 0;
  for (Layer& layer : layers) {
    effort.multiply_adds += layer.kernel->effort().multiply_adds;
    effort.is_integer = effort.is_integer || layer.kernel->effort().is_integer;
    layer_scratch = std::max(layer_scratch, layer.kernel->scratch_bytes());
    layer.tensors.set({scratch_slot, TensorView()});
    for (std::vector<TensorPack>& packs : packs_) packs.push_back(layer.tensors);
    banded_.push_back(dynamic_cast<const Banded*>(layer.kernel.get()));
    kernels_.push_back(std::move(layer.kernel));
  }
  const TensorInfo& dst = layers.back().tensors.get_const_tensor(Slot::Dst0)->info();
  const Index images = dst.elements() / (height * last.width * dst.shape()[-1]);
  const Window window({images, height});
  const auto kind = [](const auto& kernel) {
    return kernel->name().substr(0, kernel->name().find('/'));
  };
  set_up({.name = text("BandKernel/{}", join(kernels_, ", ", kind)),
          .window = window,
          .cycles = effort.multiply_adds / 8 / static_cast<double>(window.iterations()),
          .scratch_bytes = offsets_.back() + layer_scratch,
          .effort = effort});
}

void BandKernel::execute(const TensorPack& tensors, const Window& window,
                         const ThreadInfo& info) const {
  auto* memory = scratch<std::byte>(tensors, info);
  std::vector<TensorPack>& packs = packs_[info.thread_id];
  for (TensorPack& pack : packs) {
    pack.set({scratch_slot, TensorView(memory + offsets_.back(), TensorInfo())});
  }
  packs.front().set({Slot::Src0, *tensors.get_const_tensor(Slot::Src0)});
  packs.back().set({Slot::Dst0, *tensors.get_tensor(Slot::Dst0)});
  if (const ConstTensorView* addend = tensors.get_const_tensor(Slot::Src3)) {
    packs.back().set({Slot::Src3, *addend});
  }
  for (Index image = window[Window::Y].start; image < window[Window::Y].end; ++image) {
    Pass pass(*this, memory, image, info);
    for_each_piece(window[Window::X], band_rows_,
                   [&](Range rows) { pass.compute(kernels_.size() - 1, rows); });
  }
}

}  // namespace muntin::cpu
