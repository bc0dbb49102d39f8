#pragma once

#include "import/onnx/opsets.hpp"

/// @file
/// The operators that ONNX Runtime's optimisers and quantizers write. Each is spelled out again, so
/// the passes fuse it as they would the original.

namespace muntin::onnx::microsoft {

using ops::Value;
using ops::ValueList;

inline constexpr std::string_view domain = "com.microsoft";

bool is_supported(std::string_view type);
ValueList import_node(Call& node);

struct Row {
  std::string_view type;
  ValueList (*import)(Call&);
};

/// One list per family.
std::span<const Row> attention_rows();
std::span<const Row> block_rows();
std::span<const Row> fused_rows();
std::span<const Row> quantized_rows();

ValueList group_query_attention(Call& node);

/// Adds no node without a bias.
Value biased(Value x, Value bias);

/// Quantized values, their scale, and optionally their zero point.
struct Quantized {
  Value values;
  Value scale;
  Value zero_point;
};
/// In the scales' type.
Value real_matmul(const Quantized& a, const Quantized& b);

}  // namespace muntin::onnx::microsoft
