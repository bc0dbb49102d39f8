#include <algorithm>

#include "commands.hpp"
#include "devices.hpp"
#include "files.hpp"

namespace muntin::cli {

ProfileReport profile(const Options& options) {
  const Model model = Model::load(options.model, options.load);
  ProfileReport report{.inputs = read_inputs(model, options, WithoutFile::MadeUpValues)};
  Session session(model, open_device(options));
  const std::vector inputs = views_of(report.inputs);
  report.nodes =
      (options.runs ? session.profile(inputs, *options.runs) : session.profile(inputs)).nodes;
  if (options.trace) write_file(*options.trace, {to_trace(report.nodes)});
  std::ranges::sort(report.nodes, std::greater(), &Profile::Node::seconds);
  return report;
}

}  // namespace muntin::cli
