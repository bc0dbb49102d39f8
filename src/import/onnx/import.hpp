#pragma once

#include <filesystem>
#include <set>

#include "graph/graph.hpp"
#include "platform/model_files.hpp"

namespace muntin::onnx {

/// As `muntin::import_model`, for a file that is taken to be ONNX.
graph::Network import_model(ModelFiles& files, const std::filesystem::path& path,
                            const LoadOptions& options, const std::set<std::string>& overridden);

}  // namespace muntin::onnx
