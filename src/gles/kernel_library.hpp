#pragma once

#include <string_view>

#include "muntin/gles/kernel_library.hpp"

namespace muntin::gles {

/// A variant of the built-in shader in shaders/`name`.comp.
Shader built_in(std::string_view name, Defines defines);

bool fits(const NDRange& local_size, const Limits& limits);
/// Halves the size until it fits.
NDRange fitted(NDRange local_size, const Limits& limits);

inline Index volume(const NDRange& range) { return range.x * range.y * range.z; }

}  // namespace muntin::gles
