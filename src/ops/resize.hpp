#pragma once

#include <vector>

#include "ops/value.hpp"

namespace muntin::ops {

/// How one axis is resampled: output j is Σ weights[j·taps + t] · input[sources[j·taps + t]].
struct Resampling {
  Index size() const { return std::ssize(sources) / taps; }

  int axis = 0;
  Index taps = 1;
  std::vector<Index> sources;
  std::vector<double> weights;
  /// The outputs that lie outside the input, and take the extrapolation value instead.
  std::vector<Index> outside;
};

/// Inputs: the data, and optionally the region of interest, the scales or the sizes.
struct Resize final : Operator {
  enum class Filter { Nearest, Linear, Cubic };
  /// How an output position maps to the input.
  enum class Mapping {
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    TensorflowHalfPixel,
    AlignCorners,
    Asymmetric,
    Crop,
  };
  enum class Rounding {
    PreferFloor,
    PreferCeil,
    Floor,
    Ceil,
    Legacy,      ///< Down when enlarging, and up when shrinking.
    Tensorflow,  ///< To nearest if the corners are aligned, and else down.
  };
  enum class Aspect { Stretch, NotLarger, NotSmaller };

  static constexpr int region = 1;
  static constexpr int scales = 2;
  static constexpr int sizes = 3;

  std::string name() const override { return "Resize"; }
  Properties properties() const override {
    return {.selects_elements = filter == Filter::Nearest && is_plain()};
  }
  InfoList infer(const InputViews& inputs) const override;
  void evaluate(const InputViews& inputs, Results outputs) const override;
  bool shapes_need(int input) const override { return input > 0; }
  OperatorPtr transposed(const Dims& order) const override {
    return with_transposed_axes(*this, order);
  }

  /// Whether it neither antialiases nor extrapolates.
  bool is_plain() const { return !antialias && mapping != Mapping::Crop; }
  /// Every filter is separable: these, applied in any order, are the whole operator. An axis that
  /// stays as it is, or becomes empty, has none.
  std::vector<Resampling> resamplings(const InputViews& inputs) const;

  Filter filter = Filter::Nearest;
  Mapping mapping = Mapping::HalfPixel;
  Rounding rounding = Rounding::PreferFloor;
  Aspect aspect = Aspect::Stretch;
  Axes axes;
  bool antialias = false;
  bool excludes_outside = false;
  float cubic_coefficient = 0;
  float extrapolation = 0;
};

}  // namespace muntin::ops
