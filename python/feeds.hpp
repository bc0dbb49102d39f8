#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "muntin/muntin.hpp"

namespace muntin::python {

/// The inputs of one call, as views of their arrays' memory, which it keeps alive.
class Feeds {
 public:
  /// An input's key in a dict, and the format of the buffer of an array that is aligned and has its
  /// dtype.
  using Key = std::pair<nanobind::str, std::string>;

  /// Once, when the module loads.
  static void find_numpy();

  /// A dict of just such arrays is read at once. Anything else goes to `convert`, which raises an
  /// error or returns the arrays in the model's order, and the positions of the optional inputs
  /// among the model's, whose arrays come last.
  Feeds(const Model& model, const std::vector<Key>& keys, nanobind::handle given,
        nanobind::handle convert);

  const std::vector<Named<ConstTensorView>>& views() const { return views_; }

 private:
  struct Release {
    void operator()(Py_buffer* buffer) const;
  };

  bool read_at_once(const Model& model, const std::vector<Key>& keys, nanobind::handle given);
  /// Returns null if the array has no buffer, with Python's error set.
  const Py_buffer* hold(nanobind::handle array);
  void add(const TensorSpec& spec, const Py_buffer& buffer);

  std::vector<std::unique_ptr<Py_buffer, Release>> buffers_;
  std::vector<Named<ConstTensorView>> views_;
};

}  // namespace muntin::python
