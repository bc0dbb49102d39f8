#pragma once

#include <optional>
#include <string>
#include <vector>

#include "muntin/session.hpp"

namespace muntin::cli {

/// A node that has no fast kernel for its case, and that is large enough for this to matter.
struct SlowNode {
  std::string name;
  std::string operation;
  /// Of a run's time, if that was measured.
  std::optional<double> share{};
};

/// By the sizes of their results.
std::vector<SlowNode> slow_nodes(const Plan& plan);
/// By their times.
std::vector<SlowNode> slow_nodes(const std::vector<Profile::Node>& nodes);
bool has_references(const Plan& plan);

}  // namespace muntin::cli
