#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/decoding/probes.hpp"

namespace muntin::runtime {

/// Collects the nodes of a `TokenGraph`'s prelude, and merges those that are equal.
class PreludeBuilder {
 public:
  PreludeBuilder(const graph::Graph& source, const Probes& probes);

  /// A value that is the same for any length, and whose elements the probes know.
  void add_known(ValueId value);
  void add(graph::Node node);
  /// For a Shape of something that only the attention will read. `past` is any input that is one.
  void add_shape(const graph::Node& node, ValueId past);

  /// The value that stands for one of the source's.
  ValueId operator[](ValueId value);

  graph::Graph finish(std::vector<ValueId> outputs) &&;

 private:
  const Probes& probes_;
  graph::Graph graph_;
  std::unordered_map<ValueId, ValueId> merged_;
  /// The short constants by their infos and bytes, and the nodes by their inputs.
  std::map<std::string, ValueId> constants_;
  std::multimap<std::vector<ValueId>, std::size_t> nodes_;
};

}  // namespace muntin::runtime
