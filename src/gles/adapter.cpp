#include "gles/adapter.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/error.hpp"

namespace muntin::gles {
namespace {

/// In the order of the enumerators.
constexpr auto target_names = std::to_array<std::string_view>(
    {"generic", "midgard", "bifrost", "valhall", "adreno", "videocore", "nvidia", "software"});

/// From what follows the G of a Mali's name. Later families than Valhall count as that.
GpuTarget mali_family(std::string_view model) {
  constexpr std::array bifrost{31, 51, 52, 71, 72, 76};
  int number = 0;
  std::from_chars(model.data(), model.data() + model.size(), number);
  return std::ranges::count(bifrost, number) > 0 ? GpuTarget::Bifrost : GpuTarget::Valhall;
}

}  // namespace

std::string_view to_string(GpuTarget target) {
  const auto index = static_cast<std::size_t>(target);
  require(index < target_names.size(), "there is no GPU target number {}",
          static_cast<int>(target));
  return target_names[index];
}

GpuTarget parse_target(std::string_view name) {
  const auto* found = std::ranges::find(target_names, name);
  require(found != target_names.end(), "there is no GPU target \"{}\"; the targets are: {}", name,
          join(target_names));
  return static_cast<GpuTarget>(found - target_names.begin());
}

GpuTarget target_of_renderer(std::string_view renderer) {
  const auto has = [&](std::string_view word) { return renderer.find(word) != renderer.npos; };
  if (has("llvmpipe") || has("softpipe") || has("SwiftShader")) return GpuTarget::Software;
  if (has("Mali-T") || has("Mali T")) return GpuTarget::Midgard;
  for (const std::string_view prefix : {"Mali-G", "Mali G", "Immortalis-G"}) {
    if (has(prefix)) return mali_family(renderer.substr(renderer.find(prefix) + prefix.size()));
  }
  // Mesa's driver for Adreno says "FD630".
  if (has("Adreno") || renderer.starts_with("FD")) return GpuTarget::Adreno;
  if (has("V3D")) return GpuTarget::VideoCore;
  if (has("NVIDIA") || has("GeForce") || has("Quadro") || has("Tesla")) return GpuTarget::Nvidia;
  return GpuTarget::Generic;
}

std::string to_string(const NDRange& range) { return text("{}x{}x{}", range.x, range.y, range.z); }

}  // namespace muntin::gles
