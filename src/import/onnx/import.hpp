#pragma once

#include <filesystem>

#include "graph/graph.hpp"
#include "platform/file_bytes.hpp"

namespace muntin::onnx {

/// Reads the ONNX model in the first of `files`, and adds those that hold its external data. `path`
/// is the first one's, or empty for a model in memory.
graph::Network import_model(std::vector<FileBytes>& files, const std::filesystem::path& path,
                            const LoadOptions& options);

}  // namespace muntin::onnx
