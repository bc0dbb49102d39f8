#pragma once

#include "options.hpp"
#include "report.hpp"

namespace muntin::cli {

/// Whether `bench` is to generate tokens: it has an option for that, or the model's past has no
/// shape and the call gives it none.
bool wants_tokens(const Model& model, const Options& options);

/// The model took `load` milliseconds to load.
DecoderReport bench_decoder(const Model& model, const Options& options, double load);

}  // namespace muntin::cli
