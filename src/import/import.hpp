#pragma once

#include <filesystem>

#include "graph/graph.hpp"
#include "platform/model_files.hpp"

namespace muntin {

/// Reads the model in `files.main`, whatever its format, and adds the files of its external data.
/// `path` is the main one's, or empty for a model in memory.
graph::Network import_model(ModelFiles& files, const std::filesystem::path& path,
                            const LoadOptions& options);

}  // namespace muntin
