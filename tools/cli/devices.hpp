#pragma once

#include <optional>
#include <string>

#include "muntin/session.hpp"
#include "options.hpp"

namespace muntin::cli {

/// The call's session options. For the GPU they hold a context, or this throws why there is none.
SessionOptions open_device(const Options& options);

/// The name of the GPU that `open_device` opened, if any.
std::optional<std::string> renderer_of(const SessionOptions& options);

/// How a plan is spread over the devices.
struct Placement {
  /// Runs of steps that compute on one device.
  int partitions = 0;
  /// Tensors that move to the GPU, and from it.
  int uploads = 0;
  int downloads = 0;
};

Placement placement_of(const Plan& plan);

}  // namespace muntin::cli
