#pragma once

#include <string_view>

#include "muntin/export.hpp"

namespace muntin {

/// Where something is computed. Later releases may add devices.
enum class Device { Cpu, Gles };

MUNTIN_API std::string_view to_string(Device device);
/// The device with this name: "cpu" or "gles". Throws, listing those, if there is none.
MUNTIN_API Device parse_device(std::string_view name);

}  // namespace muntin
