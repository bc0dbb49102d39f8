#include "slow_nodes.hpp"

#include <algorithm>

namespace muntin::cli {
namespace {

constexpr std::string_view reference_kernel = "ReferenceKernel";
constexpr double share_that_matters = 0.05;
constexpr double seconds_that_matter = 20e-6;
/// A reference takes about that time for so many elements.
constexpr Index elements_that_matter = 4096;

}  // namespace

std::vector<SlowNode> slow_nodes(const Plan& plan) {
  std::vector<SlowNode> slow;
  for (const Plan::Step& step : plan.steps) {
    if (step.kernel == reference_kernel && step.output.elements() >= elements_that_matter) {
      slow.push_back({step.node, step.operation});
    }
  }
  return slow;
}

std::vector<SlowNode> slow_nodes(const std::vector<Profile::Node>& nodes) {
  double total = 0;
  double in_references = 0;
  for (const Profile::Node& node : nodes) {
    total += node.seconds;
    if (node.kernel == reference_kernel) in_references += node.seconds;
  }
  // Together, since each layer of a deep network may have its own.
  std::vector<SlowNode> slow;
  if (in_references < share_that_matters * total) return slow;
  for (const Profile::Node& node : nodes) {
    if (node.kernel == reference_kernel && node.seconds >= seconds_that_matter) {
      slow.push_back({node.name, node.operation, node.seconds / total});
    }
  }
  std::ranges::sort(slow, std::greater(), &SlowNode::share);
  return slow;
}

bool has_references(const Plan& plan) {
  return std::ranges::count(plan.steps, reference_kernel, &Plan::Step::kernel) > 0;
}

}  // namespace muntin::cli
