#include "muntin/device.hpp"

#include "core/error.hpp"

namespace muntin {

std::string_view to_string(Device device) { return device == Device::Gles ? "gles" : "cpu"; }

Device parse_device(std::string_view name) {
  if (name == to_string(Device::Gles)) return Device::Gles;
  require(name == to_string(Device::Cpu), "there is no device \"{}\"; the devices are: cpu, gles",
          name);
  return Device::Cpu;
}

}  // namespace muntin
