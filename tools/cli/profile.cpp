#include <algorithm>

#include "commands.hpp"
#include "devices.hpp"
#include "files.hpp"

namespace muntin::cli {
namespace {

std::vector<ProfileReport::Sum> sums_by_operator(const std::vector<Profile::Node>& nodes) {
  std::vector<ProfileReport::Sum> sums;
  for (const Profile::Node& node : nodes) {
    const std::string name = node.operation.substr(0, node.operation.find_first_of("+,"));
    auto sum = std::ranges::find(sums, name, &ProfileReport::Sum::name);
    if (sum == sums.end()) sum = sums.insert(sum, {name});
    ++sum->nodes;
    sum->seconds += node.seconds;
  }
  std::ranges::sort(sums, std::greater(), &ProfileReport::Sum::seconds);
  return sums;
}

}  // namespace

ProfileReport profile(const Options& options) {
  const Model model = Model::load(options.model, options.load);
  ProfileReport report{.inputs = read_inputs(model, options, WithoutFile::MadeUpValues)};
  Session session(model, open_device(options));
  const std::vector inputs = views_of(report.inputs);
  report.nodes =
      (options.runs ? session.profile(inputs, *options.runs) : session.profile(inputs)).nodes;
  if (options.trace) write_file(*options.trace, {to_trace(report.nodes)});
  std::ranges::sort(report.nodes, std::greater(), &Profile::Node::seconds);
  report.operators = sums_by_operator(report.nodes);
  report.lists_all = options.all;
  return report;
}

}  // namespace muntin::cli
