#pragma once

#include <map>

#include "graph/builder.hpp"

namespace muntin::tflite {

/// A model's resource variables and its layers' state. While a graph is built, each is just the
/// value that was last assigned to it. One that a run reads first is a state of the session.
class Variables {
 public:
  /// By name.
  using Values = std::map<std::string, ops::Value>;

  /// `builder` is the main graph's.
  explicit Variables(graph::Builder& builder) : builder_(builder) {}

  void initialise(const std::string& name, const Tensor& initial) { initial_[name] = initial; }
  /// Unless the first read says that its sizes `may_change`, a run that changes them fails.
  ops::Value read(const std::string& name, bool may_change = false);
  void assign(const std::string& name, ops::Value value) { values_[name] = value; }

  /// All that have a value, for a subgraph to start from.
  Values all();
  void replace_all(const Values& values) { values_ = values; }

  /// Gives the states their last values.
  void finish();

 private:
  graph::Builder& builder_;
  std::map<std::string, Tensor> initial_;
  Values states_;
  Values values_;
};

}  // namespace muntin::tflite
