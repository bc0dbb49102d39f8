#pragma once

#include "graph/graph.hpp"
#include "platform/file_bytes.hpp"

namespace muntin::tflite {

graph::Network import_model(const FileBytes& file, const LoadOptions& options);

}  // namespace muntin::tflite
