#pragma once

#include "import/onnx/opsets.hpp"

/// @file
/// The operators of the domain com.microsoft that ONNX Runtime's quantizer writes.

namespace muntin::onnx {

inline constexpr std::string_view microsoft_domain = "com.microsoft";

bool is_microsoft_operator(std::string_view type);
ops::ValueList import_microsoft_node(Call& node);

}  // namespace muntin::onnx
