// The commands that describe things without running a model: inspect and info.

#include <algorithm>

#include "commands.hpp"
#include "devices.hpp"
#include "muntin/status.hpp"
#include "muntin/version.hpp"
#include "shapes.hpp"

namespace muntin::cli {
namespace {

bool has_static_shape(const TensorSpec& spec) { return spec.shape && spec.shape->is_static(); }

std::optional<std::string> gles_error() {
  try {
    const gles::Context context(gles::ContextOptions{});
  } catch (const Error& error) {
    return error.what();
  }
  return std::nullopt;
}

InspectReport describe_model(const Model& model, const Options& options) {
  const SessionOptions session_options = open_device(options);
  InspectReport report{model.summary(), shaped_inputs(model, options.shapes), model.outputs(),
                       renderer_of(session_options)};
  report.lists_nodes = options.nodes;
  const bool has_shapes =
      !options.shapes.empty() || std::ranges::all_of(report.inputs, has_static_shape);
  const bool lists_plan = options.plan || (report.renderer && has_shapes);
  if (!has_shapes && !lists_plan) return report;

  std::vector<Named<Shape>> shapes;
  settle_shapes(report.inputs);
  shapes.reserve(report.inputs.size());
  for (const TensorSpec& input : report.inputs) shapes.push_back({input.name, *input.shape});
  Session session(model, session_options);
  report.outputs = session.reshape(shapes);
  const Plan plan = session.plan();
  if (lists_plan) report.plan = plan;
  report.slow_nodes = slow_nodes(plan);
  return report;
}

}  // namespace

InspectReport inspect(const Options& options) {
  try {
    return describe_model(Model::load(options.model, options.load), options);
  } catch (const RefusedModel& error) {
    const auto& [inputs, outputs, summary, faults] = error.contents();
    return {.summary = summary,
            .inputs = inputs,
            .outputs = outputs,
            .lists_nodes = options.nodes,
            .refusal = error.what(),
            .faults = faults};
  }
}

InfoReport info() {
  InfoReport report{.version = std::string(version()),
                    .cpu = CpuInfo::host(),
                    .devices = {std::string(to_string(Device::Cpu))},
                    .default_isa = default_isa(),
                    .default_threads = default_threads(),
                    .adapters = gles::adapters()};
  for (const Isa isa : isas()) report.isas.emplace_back(to_string(isa));
  if (report.adapters.empty()) {
    report.gles_error = gles_error();
  } else {
    report.devices.emplace_back(to_string(Device::Gles));
  }
  return report;
}

}  // namespace muntin::cli
