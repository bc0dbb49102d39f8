#pragma once

#include "muntin/gles/adapter.hpp"

namespace muntin::gles {

/// The family of the GPU that calls itself `renderer`, such as "Mali-G72".
GpuTarget target_of_renderer(std::string_view renderer);

}  // namespace muntin::gles
