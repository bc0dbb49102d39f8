#pragma once

#include "ops/gemm_like.hpp"
#include "ops/sliding.hpp"

namespace muntin::ops {

/// Convolves a channels-last image. The weights are [output channels, input channels / groups,
/// kernel...], for a transposed convolution too.
struct Convolution final : GemmLike {
  /// What only a transposed convolution has; see `Sliding::transposed_over`.
  struct Deconvolution {
    Dims output_padding;
    Shape output_shape;
  };

  Convolution(const Sliding& sliding, Index groups) : sliding(sliding), groups(groups) {}

  Geometry geometry(const InputViews& inputs) const;

  Shape unfused_shape(const InputViews& inputs) const override;
  std::optional<int> channel_axis(int /*weights_rank*/) const override { return 0; }
  std::shared_ptr<GemmLike> clone() const override { return std::make_shared<Convolution>(*this); }

  Sliding sliding;
  Index groups;
  std::optional<Deconvolution> deconvolution;
  /// Whether the user knows the image as [N, C, ...], and messages should show it so.
  bool came_channels_first = false;

 private:
  std::string_view base_name() const override { return deconvolution ? "ConvTranspose" : "Conv"; }
  std::optional<int> unfused_rank(PartialInfoList /*inputs*/) const override {
    return sliding.rank() + 2;
  }
  double sum_at(const InputViews& inputs, const Shape& shape, const Dims& at) const override;
};

struct Call;

/// Takes the attributes that all convolutions have. Input 1 is the weights.
Convolution read_convolution(Call& call);

}  // namespace muntin::ops
