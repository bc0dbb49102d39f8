#pragma once

#include <filesystem>
#include <set>

#include "graph/graph.hpp"
#include "platform/model_files.hpp"

namespace muntin {

/// Reads the model in `files.main`, whatever its format, and adds the files of its external data.
/// `path` is the main one's, or empty for a model in memory. The `overridden` optional inputs
/// become inputs.
graph::Network import_model(ModelFiles& files, const std::filesystem::path& path,
                            const LoadOptions& options,
                            const std::set<std::string>& overridden = {});

}  // namespace muntin
