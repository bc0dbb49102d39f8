#pragma once

#include "runtime/planner.hpp"

namespace muntin::runtime {

/// The assemblers that write one program: the CPU's, and the GPU's if the session has one.
class Backends {
 public:
  Backends(program::Program& program, const SessionResources& resources);

  cpu::Assembler& cpu() { return cpu_; }
  /// Null for a session on the CPU.
  gles::Assembler* gles() { return gles_ ? &*gles_ : nullptr; }
  program::Assembler& on(Device device);
  /// The node that the next steps belong to.
  void set_node(int node);

  Device device_of(const program::Operand& operand) const;
  /// Whether a lowering for `device` can take the operand as it is.
  bool serves(Device device, const program::Operand& operand) const;

 private:
  const program::Program& program_;
  cpu::Assembler cpu_;
  std::optional<gles::Assembler> gles_;
};

}  // namespace muntin::runtime
