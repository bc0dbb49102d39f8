#pragma once

#include <span>

#include "import/tflite/schema.hpp"
#include "muntin/tensor.hpp"

namespace muntin::tflite {

/// A dense copy of a sparse tensor, of which the file stores these bytes.
Tensor densified_tensor(const file::Sparsity& sparsity, std::span<const std::byte> values,
                        const TensorInfo& info);

}  // namespace muntin::tflite
