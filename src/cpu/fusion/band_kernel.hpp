#pragma once

#include "cpu/kernels/banded.hpp"
#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// The images that pass from each layer of a fused group to the next.
class BandGeometry {
 public:
  struct Layer {
    /// How its rows come from those of the layer before.
    ops::SlidingAxis vertical;
    Index width;
    Index pixel_bytes;

    Index row_bytes() const { return width * pixel_bytes; }
    /// The rows of the layer before that these need.
    Range sources_of(Range rows) const;
    /// The most of them that so many neighbouring rows need.
    Index sources_for(Index rows) const;
    /// Whether neighbouring rows need some of the same.
    bool shares_sources() const { return vertical.reach() > vertical.stride; }
  };

  /// The room that a layer other than the last needs, if each makes `rows` at a time.
  Index bytes_for(std::size_t layer, Index rows) const;
  /// That of all those layers.
  Index bytes_for(Index rows) const;
  /// How many rows of the first layer one row of the last needs at most.
  Index reach() const;

  std::vector<Layer> layers;
};

/// Runs a group of layers depth first, a band of rows at a time, so that the images between them
/// never leave the cache. Each layer's kernel runs on tensors whose rows exist only around the
/// band. Src 0 is the first layer's, and dst 0 and the residual are the last one's.
class BandKernel final : public EngineKernel {
 public:
  static constexpr int most_layers = 16;

  struct Layer {
    /// It is `Banded`.
    std::unique_ptr<EngineKernel> kernel;
    /// Its constants, and the infos of its other tensors.
    TensorPack tensors;
  };

  /// It serves one scheduler with this many threads. A band's images take about `band_bytes`.
  BandKernel(std::vector<Layer> layers, BandGeometry shape, Index band_bytes, int threads);

 private:
  class Pass;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  std::vector<std::unique_ptr<EngineKernel>> kernels_;
  std::vector<const Banded*> banded_;
  BandGeometry shape_;
  Index band_rows_ = 1;
  /// Where in scratch each layer's rows are, and after them the layers' own scratch.
  std::vector<Index> offsets_{0};
  /// For each thread, its layers' tensors.
  mutable std::vector<std::vector<TensorPack>> packs_;
};

}  // namespace muntin::cpu
