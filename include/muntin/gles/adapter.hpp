#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "muntin/export.hpp"
#include "muntin/shape.hpp"

namespace muntin::gles {

/// A family of GPUs. It selects tile shapes, and any family's are correct on any GPU. Later
/// releases may add families.
enum class GpuTarget { Generic, Midgard, Bifrost, Valhall, Adreno, VideoCore, Nvidia, Software };

/// The enumerator's name in lower case.
MUNTIN_API std::string_view to_string(GpuTarget target);
/// Throws, listing the names, if there is no such family.
MUNTIN_API GpuTarget parse_target(std::string_view name);

/// A size in invocations or in work groups.
struct NDRange {
  Index x = 1;
  Index y = 1;
  Index z = 1;

  bool operator==(const NDRange&) const = default;
};

/// "16x8x1".
MUNTIN_API std::string to_string(const NDRange& range);

/// What a compute shader may use. The defaults are what OpenGL ES 3.1 guarantees.
struct Limits {
  NDRange work_group_count{65535, 65535, 65535};
  NDRange work_group_size{128, 128, 64};
  Index work_group_invocations = 128;
  Index shared_memory_bytes = 16384;
  /// How many tensors one shader can take, and how far each can reach.
  Index storage_blocks = 4;
  Index storage_block_bytes = Index{1} << 27;
  Index storage_alignment = 256;

  bool operator==(const Limits&) const = default;
};

/// A GPU, or a software renderer, with its driver.
struct Adapter {
  std::string renderer;
  std::string vendor;
  /// Of OpenGL ES and of the driver.
  std::string version;
  GpuTarget target = GpuTarget::Generic;
  Limits limits;
};

/// Those that offer OpenGL ES 3.1 with no window, hardware first. Empty if there is no driver.
MUNTIN_API std::vector<Adapter> adapters();

}  // namespace muntin::gles
