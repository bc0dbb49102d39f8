#include "import/onnx/microsoft/operators.hpp"

#include "ops/arithmetic.hpp"

namespace muntin::onnx::microsoft {
namespace {

const Row* find_row(std::string_view type) {
  for (const std::span rows : {attention_rows(), block_rows(), fused_rows(), quantized_rows()}) {
    const auto row = std::ranges::find(rows, type, &Row::type);
    if (row != rows.end()) return &*row;
  }
  return nullptr;
}

}  // namespace

bool is_supported(std::string_view type) { return find_row(type) != nullptr; }

ValueList import_node(Call& node) {
  const int used = node.used_outputs;
  ValueList results = find_row(node.type)->import(node);
  node.attributes.require_all_taken();
  if (std::ssize(results) < used) {
    fail(ErrorCode::Unsupported, "only {} of its {} outputs can be computed", results.size(), used);
  }
  return results;
}

Value biased(Value x, Value bias) { return bias ? x + bias : x; }

}  // namespace muntin::onnx::microsoft
