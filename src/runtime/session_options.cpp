#include "runtime/session_options.hpp"

#include <random>

#include "core/error.hpp"
#include "muntin/scheduler.hpp"
#include "platform/isa.hpp"
#include "platform/shared_cores.hpp"

namespace muntin::runtime {
namespace {

std::optional<gles::Context> context_for(const SessionOptions& options) {
  if (options.device == Device::Gles) {
    require(!options.reference, "the reference runs on the CPU alone");
    return options.context ? *options.context : gles::Context::shared();
  }
  require(options.device == Device::Cpu, "there is no device number {}",
          static_cast<int>(options.device));
  require(!options.context && !options.f16_storage,
          "a GPU context and F16 storage need the device \"gles\"");
  return std::nullopt;
}

std::shared_ptr<Scheduler> scheduler_for(const SessionOptions& options) {
  if (!options.scheduler && options.concurrent)
    return std::make_shared<SharedCores>(options.threads);
  if (!options.scheduler) return std::make_shared<ThreadPool>(options.threads);
  require(options.threads == 0, "a session takes either threads or a scheduler, not both");
  return options.scheduler;
}

}  // namespace

SessionOptions completed(SessionOptions options) {
  options.isa = options.isa ? usable_isa(*options.isa) : default_isa();
  options.precision = usable_precision(options.precision, *options.isa);
  if (options.device != Device::Cpu || options.reference) options.precision = Precision::F32;
  options.scheduler = scheduler_for(options);
  options.threads = 0;
  options.context = context_for(options);
  if (!options.seed) options.seed = std::random_device()();
  return options;
}

}  // namespace muntin::runtime
