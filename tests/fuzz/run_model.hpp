#pragma once

#include <cstddef>
#include <span>

namespace muntin::test {

/// Whether the bytes have TFLite's mark, which decides the importer that they go to.
bool is_tflite(std::span<const std::byte> bytes);

/// Loads a model, and runs it once on made-up inputs. Any fault but a `muntin::Error` escapes.
void run_model(std::span<const std::byte> bytes);

}  // namespace muntin::test
