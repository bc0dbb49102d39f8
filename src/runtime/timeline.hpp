#pragma once

#include <map>

#include "muntin/profile.hpp"
#include "runtime/executable.hpp"

namespace muntin::runtime {

/// Runs executables step by step, and collects each node's times over several runs.
class Timeline {
 public:
  /// A node, but for its share of the roofline.
  struct Entry {
    Profile::Node node;
    bool is_integer = false;
  };

  explicit Timeline(const SessionResources& resources) : resources_(resources) {}

  void record(const Executable& executable);
  /// In the order of their first steps.
  std::vector<Entry> entries(int runs) const;

 private:
  struct Step {
    /// What the steps of one node have in common.
    std::tuple<const graph::Graph*, int, program::Step::Kind> owner;
    Entry entry;
    std::vector<double> times{};
  };

  const SessionResources& resources_;
  std::vector<Step> steps_;
  /// Where each executable's steps start.
  std::map<Index, std::size_t> starts_;
};

}  // namespace muntin::runtime
