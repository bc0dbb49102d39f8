#pragma once

/// @file
/// The shapes of a model's inputs, as a call settles them.

#include <string>
#include <vector>

#include "options.hpp"

namespace muntin::cli {

/// In quotes, for a message.
std::string names_of(const std::vector<TensorSpec>& inputs);
[[noreturn]] void fail_unknown_input(std::string_view name, const std::vector<TensorSpec>& inputs);

/// Throws unless `shape` is one that the input allows.
void check_shape(const TensorSpec& input, const Shape& shape);

/// The model's inputs, with the shapes that --shape gives them.
std::vector<TensorSpec> shaped_inputs(const Model& model, const std::vector<ShapeOption>& shapes);

/// Gives the open sizes of `inputs` the values that those of the same names have in `given`.
void share_sizes(const TensorSpec& given, std::vector<TensorSpec>& inputs);

/// Shares sizes, and then makes each dynamic batch 1. If more is dynamic, it throws, asking for all
/// of it.
void settle_shapes(std::vector<TensorSpec>& inputs);

}  // namespace muntin::cli
