#pragma once

#include <filesystem>

#include "graph/graph.hpp"
#include "platform/file_bytes.hpp"

namespace muntin::onnx {

/// Reads an ONNX model. `path` is that of `file`, or empty for a model in memory.
graph::Network import_model(const FileBytes& file, const std::filesystem::path& path,
                            const LoadOptions& options);

}  // namespace muntin::onnx
