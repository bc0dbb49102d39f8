#pragma once

#include <string_view>

#include "core/error.hpp"
#include "muntin/shape.hpp"

/// @file
/// How large a model may be, as docs/limits.md states it. Each limit is far above real use, and
/// keeps a small file from costing much time, memory or stack.

namespace muntin {

/// With functions expanded.
inline constexpr Index max_nodes = 1'000'000;
/// With operators broken down into the graph's own, which for some makes thousands.
inline constexpr Index max_tensors = 1'000'000;
/// The inputs, or the outputs, of one node or of the model.
inline constexpr Index max_operands = 10'000;
/// Of one node or function.
inline constexpr Index max_attributes = 100;
/// Branches and functions within each other.
inline constexpr int max_nesting = 32;
/// How many bytes a file may grow by if each part that it shares is written out at every use.
inline constexpr Index max_expansion = Index{256} << 20;
/// A node's longer name is not refused, but loses its middle in messages and profiles.
inline constexpr Index max_name_bytes = 1024;

inline constexpr Index max_einsum_operands = 64;
/// A kernel's size, stride, dilation or padding along an axis. No geometry of these overflows.
inline constexpr Index max_sliding_size = Index{1} << 24;
/// RoiAlign's samples along an axis of a bin. At one a pixel, it is those beyond the image's size.
inline constexpr Index max_bin_samples = 64;

/// Throws Unsupported if there are more of `what`, such as "nodes", than `limit`.
inline void check_limit(Index count, Index limit, std::string_view what) {
  if (count > limit) fail(ErrorCode::Unsupported, "it has more than {} {}", limit, what);
}

}  // namespace muntin
