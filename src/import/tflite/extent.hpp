#pragma once

#include <schema_generated.h>

#include <cstddef>

namespace muntin::tflite {

/// Throws Unsupported unless the model's main graph is within the limits. Tables may share names
/// and lists, so this comes before anything copies them.
void check_extent(const file::Model& model, std::size_t file_bytes);

}  // namespace muntin::tflite
