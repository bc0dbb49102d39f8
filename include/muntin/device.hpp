#pragma once

#include <string_view>

namespace muntin {

/// Where something is computed. Later releases may add devices.
enum class Device { Cpu, Gles };

std::string_view to_string(Device device);
/// The device with this name: "cpu" or "gles". Throws, listing those, if there is none.
Device parse_device(std::string_view name);

}  // namespace muntin
