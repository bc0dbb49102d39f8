#pragma once

#include "gles/launch.hpp"
#include "gles/launches/tiling.hpp"
#include "muntin/activation.hpp"
#include "ops/sliding.hpp"

namespace muntin::gles {

/// A's rows or B's columns, which are both called lines.
struct GemmInput {
  /// [..., lines, K] at any strides, or else [..., panels, panel·K].
  Operand tensor;
  /// The lines in a panel, a multiple of 4; or 0.
  Index panel = 0;
};

/// dst = activation(alpha·A·B + bias + beta·addend), in any mix of F32 and F16. Batch axes
/// broadcast to dst's.
struct GemmDescriptor {
  /// With a geometry, it is the image [groups, batch, height, width, channels]. Then dst's rows are
  /// pixels, and K runs over the taps, and within each over the channels rounded up to 4.
  GemmInput a;
  GemmInput b;
  /// Optional. It broadcasts to dst.
  Operand addend{};
  /// [..., M, N].
  Operand dst;
  Index depth = 0;
  /// Whether B has one more step after K, which is the bias. Its lines are then contiguous.
  bool has_bias = false;
  float alpha = 1;
  float beta = 1;
  Activation activation{};
  std::optional<ops::Geometry> geometry{};
  bool is_transposed_convolution = false;
};

Problem problem_of(const GemmDescriptor& gemm);

/// Unless `tiling` has more parts of K, which need scratch, the result does not depend on it.
void add_gemm_launches(LaunchBuilder& builder, const GemmDescriptor& gemm, const Tiling& tiling);

/// Convolves each channel of A, the image [batch, height, width, channels], with its own filter.
/// B is [channels, taps], and dst [pixels, channels].
void add_depthwise(LaunchBuilder& builder, const GemmDescriptor& gemm);

/// Appends an `Image` of sliding.glsl. `image` is [..., batch, height, width, channels].
void append_image(Launch& launch, const ops::Geometry& geometry, const TensorInfo& image);

}  // namespace muntin::gles
