#include "cpu/fusion/band_kernel.hpp"

#include <array>

namespace muntin::cpu {

Range BandGeometry::Layer::sources_of(Range rows) const {
  const Index first = std::clamp<Index>(vertical.source(rows.first, 0), 0, vertical.input);
  const Index end = vertical.source(rows.end() - 1, vertical.kernel - 1) + 1;
  return {first, std::clamp(end, first, vertical.input) - first};
}

Index BandGeometry::Layer::sources_for(Index rows) const {
  return std::min(((rows - 1) * vertical.stride) + vertical.reach(), vertical.input);
}

Index BandGeometry::bytes_for(std::size_t layer, Index rows) const {
  return layers[layer + 1].sources_for(rows) * layers[layer].row_bytes();
}

Index BandGeometry::bytes_for(Index rows) const {
  Index bytes = 0;
  for (std::size_t layer = 0; layer + 1 < layers.size(); ++layer) bytes += bytes_for(layer, rows);
  return bytes;
}

Index BandGeometry::reach() const {
  Index rows = 1;
  for (std::size_t layer = layers.size() - 1; layer > 0; --layer) {
    rows = layers[layer].sources_for(rows);
  }
  return rows;
}

/// One thread's way down one image.
class BandKernel::Pass {
 public:
  Pass(const BandKernel& fused, std::byte* scratch, Index image, const ThreadInfo& info)
      : fused_(fused),
        packs_(fused.packs_[info.thread_id]),
        scratch_(scratch),
        image_(image),
        alone_{.cpu_info = info.cpu_info} {}

  /// Computes rows of a layer, after those that they need of the layers before.
  void compute(std::size_t index, Range rows) {
    if (rows.count == 0) return;
    const BandGeometry::Layer& layer = fused_.shape_.layers[index];
    for_each_piece(rows, fused_.band_rows_, [&](Range piece) {
      if (index > 0) hold(index - 1, layer.sources_of(piece));
      const Band band{image_, piece, layer.vertical.output, layer.width};
      fused_.kernels_[index]->run_op(packs_[index], fused_.banded_[index]->window_of(band), alone_);
    });
  }

 private:
  /// Makes a layer's room hold these rows, for the next layer. Unless that reads the room as a
  /// ring, none of them is there yet, and they go at its start.
  void hold(std::size_t index, Range rows) {
    std::byte* room = scratch_ + fused_.offsets_[index];
    if (!fused_.shape_.layers[index + 1].shares_sources()) {
      rebind(packs_[index + 1], Slot::Src0, compute_at(room, index, rows));
      return;
    }
    rebind(packs_[index + 1], Slot::Src0, room);
    const Ring& ring = fused_.banded_[index + 1]->ring();
    Index& next = next_rows_[index];
    for (next = std::max(next, rows.first); next < rows.end();) {
      const Index place = ring.place_of(row_in_batch(index, next));
      const Range run(next, std::min(rows.end() - next, ring.rows - place));
      compute_at(room + (place * fused_.shape_.layers[index].row_bytes()), index, run);
      next = run.end();
    }
  }

  /// Returns where the whole tensor would start.
  std::byte* compute_at(std::byte* start, std::size_t index, Range rows) {
    std::byte* origin =
        start - (row_in_batch(index, rows.first) * fused_.shape_.layers[index].row_bytes());
    rebind(packs_[index], Slot::Dst0, origin);
    compute(index, rows);
    return origin;
  }

  Index row_in_batch(std::size_t index, Index row) const {
    return (image_ * fused_.shape_.layers[index].vertical.output) + row;
  }

  static void rebind(TensorPack& pack, Slot slot, void* data) {
    pack.set({slot, TensorView(data, pack.get_const_tensor(slot)->info())});
  }

  const BandKernel& fused_;
  std::vector<TensorPack>& packs_;
  std::byte* scratch_;
  Index image_;
  ThreadInfo alone_;
  /// For each layer that fills a ring, the first row that it has yet to compute.
  std::array<Index, most_layers> next_rows_{};
};

BandKernel::BandKernel(std::vector<Layer> layers, BandGeometry shape, Index band_bytes, int threads)
    : shape_(std::move(shape)), packs_(threads) {
  const BandGeometry::Layer& last = shape_.layers.back();
  const Index height = last.vertical.output;
  while (band_rows_ < height && shape_.bytes_for(band_rows_ + 1) <= band_bytes) ++band_rows_;
  for (std::size_t i = 0; i + 1 < layers.size(); ++i) {
    offsets_.push_back(offsets_.back() +
                       round_up(shape_.bytes_for(i, band_rows_), memory_alignment));
    if (const BandGeometry::Layer& next = shape_.layers[i + 1]; next.shares_sources()) {
      dynamic_cast<Banded&>(*layers[i + 1].kernel).read_from({next.sources_for(band_rows_)});
    }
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
  if (const ConstTensorView* addend = tensors.get_const_tensor(residual_slot)) {
    packs.back().set({residual_slot, *addend});
  }
  for (Index image = window[Window::Y].start; image < window[Window::Y].end; ++image) {
    Pass(*this, memory, image, info).compute(kernels_.size() - 1, window[Window::X]);
  }
}

}  // namespace muntin::cpu
