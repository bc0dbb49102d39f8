#pragma once

/// @file
/// How an image is read between its pixels, and beyond them.

namespace muntin {

enum class Interpolation { Linear, Nearest, Cubic };

/// How many pixels it reads along each axis.
constexpr int taps_of(Interpolation interpolation) {
  if (interpolation == Interpolation::Nearest) return 1;
  return interpolation == Interpolation::Linear ? 2 : 4;
}

/// The parameter of Keys' cubic convolution kernel.
inline constexpr float keys_coefficient = -0.75F;

/// What lies outside an image.
enum class Outside {
  Zeros,
  Border,
  MirrorAtEdge,    ///< Reflected at the outer edge of the last pixel.
  MirrorAtCentre,  ///< Reflected at its centre.
};

}  // namespace muntin
