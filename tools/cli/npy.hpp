#pragma once

#include <filesystem>
#include <string_view>

#include "muntin/tensor.hpp"

namespace muntin::cli {

/// Whether these bytes begin as a file in NumPy's .npy format does.
bool is_npy(std::string_view bytes);

/// A dense tensor from a .npy file of numbers or booleans, in either order and byte order.
Tensor decode_npy(std::string_view bytes);

/// Writes a dense tensor; a quantized one as its stored integers.
void write_npy(const std::filesystem::path& path, const ConstTensorView& tensor);

}  // namespace muntin::cli
