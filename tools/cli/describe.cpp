// The commands that describe things without running a model: inspect and info.

#include "commands.hpp"
#include "muntin/version.hpp"

namespace muntin::cli {

InspectReport inspect(const Options& options) {
  const Model model = Model::load(options.model);
  InspectReport report{model.summary(), shaped_inputs(model, options.shapes), model.outputs()};
  if (options.shapes.empty() && !options.plan) return report;

  std::vector<Named<Shape>> shapes;
  for (TensorSpec& input : report.inputs) {
    input.shape = settled_shape(input);
    shapes.push_back({input.name, *input.shape});
  }
  Session session(model, options.session);
  report.outputs = session.reshape(shapes);
  if (options.plan) report.plan = session.plan();
  return report;
}

InfoReport info() {
  InfoReport report{.version = std::string(version()),
                    .cpu = CpuInfo::host(),
                    .devices = {std::string(to_string(Device::Cpu))},
                    .default_isa = default_isa(),
                    .default_threads = default_threads()};
  for (const Isa isa : isas()) report.isas.emplace_back(to_string(isa));
  return report;
}

}  // namespace muntin::cli
