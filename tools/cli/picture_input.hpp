#pragma once

#include <string_view>
#include <vector>

#include "muntin/model.hpp"
#include "options.hpp"
#include "picture.hpp"

namespace muntin::cli {

/// value = (pixel × scale − mean) / deviation, for pixels in 0..255.
struct Normalisation {
  double scale = 1;
  /// One of each for every channel, in the input's order.
  std::vector<double> mean;
  std::vector<double> deviation;
};

/// What was done to a picture to make it an input.
struct Conversion {
  Size from;
  Size to;
  std::string_view colours;  ///< "RGB", "BGR" or "grey".
  std::string_view layout;   ///< "NCHW", "NHWC", "CHW" or "HWC".
  Normalisation normalisation;
};

struct ConvertedPicture {
  Tensor tensor;
  Conversion conversion;
};

/// Decodes a picture to the size, colours, layout and type of `input`. A dynamic width or height
/// takes the picture's.
ConvertedPicture convert_picture(std::string_view bytes, const TensorSpec& input,
                                 const PictureOptions& options);

}  // namespace muntin::cli
