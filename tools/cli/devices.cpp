#include "devices.hpp"

#include <utility>

namespace muntin::cli {

SessionOptions open_device(const Options& options) {
  SessionOptions session = options.session;
  if (session.device == Device::Gles) {
    const gles::ContextOptions& gpu = options.gpu;
    const bool has_flags = gpu.adapter || gpu.tune || !gpu.cache_folder.empty();
    session.context = has_flags ? gles::Context(gpu) : gles::Context::shared();
  }
  return session;
}

std::optional<std::string> renderer_of(const SessionOptions& options) {
  if (!options.context) return std::nullopt;
  return options.context->adapter().renderer;
}

Placement placement_of(const Plan& plan) {
  Placement placement;
  std::optional<Device> current;
  for (const Plan::Step& step : plan.steps) {
    if (step.kernel == "Upload") {
      ++placement.uploads;
    } else if (step.kernel == "Download") {
      ++placement.downloads;
    } else if (std::exchange(current, step.device) != step.device) {
      ++placement.partitions;
    }
  }
  return placement;
}

}  // namespace muntin::cli
