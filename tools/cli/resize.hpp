#pragma once

#include <vector>

#include "picture.hpp"

namespace muntin::cli {

/// The picture stretched to `size`, as height × width × channels values in 0..255.
///
/// The filter is the antialiased bilinear one of Pillow and torchvision, which most image networks
/// are trained with.
std::vector<double> resize(const Picture& picture, Size size);

}  // namespace muntin::cli
