#pragma once

#include <memory_resource>
#include <unordered_map>

#include "runtime/backends.hpp"
#include "runtime/inference.hpp"

namespace muntin::runtime {

/// Where each value of a stage lies: on which device, and in which buffer.
class Placement {
 public:
  /// An operand that few values have. Planning takes time in proportion to the memory it touches.
  class Rare {
   public:
    void set(const program::Operand& operand) {
      if (operand) operand_ = std::make_unique<program::Operand>(operand);
    }
    explicit operator bool() const { return operand_ != nullptr; }
    /// A default one unless it is set.
    program::Operand get() const { return operand_ ? *operand_ : program::Operand(); }

   private:
    std::unique_ptr<program::Operand> operand_;
  };

  struct Location {
    /// That of the node that computes it.
    Device device = Device::Cpu;
    /// Where it should be computed, if a later node or an export wants it somewhere in particular.
    Rare wanted{};
    /// Where a transpose of it is wanted. A kernel that writes that layout saves the copy, and any
    /// other is free to leave it to the transpose.
    Rare offered{};
    /// Where it is, once that is settled, and its copy on the other device, once there is one.
    program::Operand operand{};
    Rare mirror{};
    /// Its first export on the host, if it has one. A download goes straight there.
    Rare host_export{};
  };

  Placement(const graph::Graph& graph, const Inference& known, Backends& backends,
            const std::string& graph_name)
      : graph_(graph), known_(known), backends_(backends), graph_name_(graph_name) {}

  void reserve(std::size_t values) { locations_.reserve(values); }
  /// Only the values that a run touches have one. A constant's is settled from the start.
  Location& operator[](ValueId value);
  /// Even if its elements are known, a run reads an import from its own buffer.
  void add_import(ValueId value, const program::Operand& external) {
    locations_[value].operand = external;
  }
  /// Where a value is for `device`, or a default operand if it has yet to be moved there.
  program::Operand found_on(Device device, ValueId value);

  /// The first wish counts, for a value that a kernel on that device has yet to compute.
  void want_at(ValueId value, const program::Operand& place);
  /// However the GPU stores other tensors.
  void want_in_own_type(ValueId value);

 private:
  const graph::Graph& graph_;
  const Inference& known_;
  Backends& backends_;
  const std::string& graph_name_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<ValueId, Location> locations_{&memory_};
};

}  // namespace muntin::runtime
