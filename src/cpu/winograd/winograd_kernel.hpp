#pragma once

#include <vector>

#include "cpu/gemm/driver.hpp"
#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/kernels/epilogue.hpp"
#include "cpu/kernels/image.hpp"
#include "microkernels/winograd/winograd.hpp"
#include "ops/sliding.hpp"

namespace muntin::cpu {

/// The side of the output tiles, up to `most`, with which Winograd's method is fastest for a
/// convolution of one group, or 0 if it does not apply or a direct GEMM is faster.
Index winograd_side(const ops::Geometry& geometry, const TensorInfo& src, Index outputs,
                    Index most = 4);

/// A 3×3 convolution by Winograd's method. A block of tiles goes through all three stages while it
/// is in the cache: its patches become points, each point has a GEMM over the channels, and the
/// sums become pixels. Y counts the tiles of all images, and X the output channels.
///
/// With few tiles and many threads, several threads would then have to fetch the same filters. So a
/// kernel can also be one stage, for all tiles, and the GEMMs are shared out by points.
///
/// T is float, or a byte for a quantized image. Then the bias is in S32, `scales_slot` holds each
/// channel's scale, and the activation is a clamp of the quantized result.
template <class T>
class WinogradKernel final : public EngineKernel {
 public:
  enum class Stage { All, Patches, Gemms, Pixels };

  /// In slots src 0 to 3. The images are pitched. Between stages, `result_info()` takes the place
  /// of dst and then of src.
  struct Tensors {
    TensorInfo src;
    /// From `WinogradFilterKernel`.
    TensorInfo filters;
    TensorInfo bias;
    /// Optional, and perhaps dst itself.
    TensorInfo addend;
    TensorInfo dst;
  };

  WinogradKernel(Isa isa, const Tensors& tensors, const ops::Geometry& geometry, Index side,
                 const Activation& activation, Stage stage = Stage::All);

  /// Whether three kernels of one stage each would be faster than one of all.
  bool gains_from_stages(int threads) const;
  /// Of a stage but the last.
  TensorInfo result_info() const { return stage_ == Stage::Patches ? patches_info() : sums_info(); }

  Split preferred_split(int thread_count) const override;

 private:
  using Point = micro::WinogradPoint<T>;
  /// Also a word of points.
  using Sum = micro::WinogradSum<T>;

  /// A tile's first output pixel.
  struct Corner {
    Index image;
    Index y;
    Index x;
  };

  Index points() const { return (side_ + 2) * (side_ + 2); }
  Index tile_count() const;
  /// For a block: a row for each point.
  TensorInfo patches_info() const;
  TensorInfo sums_info() const;
  Setup setup_for(const Tensors& tensors) const;
  Corner corner_of(Index tile) const;
  void advance(Corner& corner) const;

  void execute(const TensorPack& tensors, const Window& window,
               const ThreadInfo& info) const override;
  void run_all_stages(const TensorPack& tensors, const Window& window, Sum* scratch) const;
  void transform_patches(const T* src, Range tiles, micro::Rows<Sum> patches) const;
  void multiply_points(Range some_points, micro::Rows<const Sum> patches, const Sum* filters,
                       micro::Extent extent, micro::Rows<Sum> sums) const;
  void write_tiles(const TensorPack& tensors, micro::Rows<const Sum> sums, Range tiles,
                   Range channels) const;

  const micro::GemmMicrokernel<Sum>& multiply_;
  micro::WinogradTransform<T> transform_;
  micro::WinogradOutput<T> output_;
  Epilogue epilogue_;
  ops::Geometry geometry_;
  ImageLayout src_;
  ImageLayout addend_;
  ImageLayout dst_;
  Index side_;
  /// The steps of K.
  Index depth_;
  Stage stage_;

  /// The most tiles and output channels that are worked on at once.
  micro::Extent block_;
  /// A pixel that stands for zero.
  std::vector<T> zeros_;
  std::int32_t zero_point_;
};

}  // namespace muntin::cpu
