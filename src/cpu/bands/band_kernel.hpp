#pragma once

#include "cpu/kernels/banded.hpp"
#include "cpu/kernels/engine_kernel.hpp"

namespace muntin::cpu {

/// The images that pass from each layer of a chain to the next.
class ChainShape {
 public:
  struct Layer {
    /// How its rows come from those of the layer before.
    ops::SlidingAxis vertical;
    Index width;
    Index pixel_bytes;

    Index row_bytes() const { return width * pixel_bytes; }
    /// The rows of the layer before that these need.
    Range sources_of(Range rows) const;
  };

  /// How many rows of each layer `rows` of the last one need at most.
  std::vector<Index> rows_for(Index rows) const;
  /// The size of those, in all layers but the last.
  Index bytes_for(Index rows) const;

  std::vector<Layer> layers;
};

/// Runs a chain of layers depth first, a band of rows at a time, so that the images between them
/// never leave the cache. Each layer's kernel runs as it would alone, on a tensor whose rows exist
/// only around the band. Src 0 is the first layer's, and dst 0 and src 3 are the last one's.
class BandKernel final : public EngineKernel {
 public:
  static constexpr int most_layers = 8;

  struct Layer {
    /// It is `Banded`.
    std::unique_ptr<EngineKernel> kernel;
    /// Its constants, and the infos of its other tensors.
    TensorPack tensors;
  };

  /// It serves one scheduler with this many threads. A band's images take about `band_bytes`.
  BandKernel(std::vector<Layer> layers, ChainShape shape, Index band_bytes, int threads);

 private:
  class Pass;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;

  std::vector<std::unique_ptr<EngineKernel>> kernels_;
  std::vector<const Banded*> banded_;
  ChainShape shape_;
  Index band_rows_ = 1;
  /// Where in scratch each layer's rows are, and after them the layers' own scratch.
  std::vector<Index> offsets_{0};
  /// For each thread, its layers' tensors.
  mutable std::vector<std::vector<TensorPack>> packs_;
};

}  // namespace muntin::cpu
