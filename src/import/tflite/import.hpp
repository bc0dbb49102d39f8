#pragma once

#include "graph/graph.hpp"
#include "platform/file_bytes.hpp"

namespace muntin::tflite {

/// Whether the bytes start as a TFLite file does.
bool is_model(std::span<const std::byte> bytes);

graph::Network import_model(const FileBytes& file, const LoadOptions& options);

}  // namespace muntin::tflite
