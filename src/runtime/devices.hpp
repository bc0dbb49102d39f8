#pragma once

#include "runtime/planner.hpp"

namespace muntin::runtime {

/// The assemblers that write one program, and the steps that move tensors between their devices.
class Devices {
 public:
  /// A tensor on the GPU, and the dense host memory that is to get it.
  struct Download {
    program::Operand from;
    program::Operand to;
  };

  Devices(program::Program& program, const Target& target);

  cpu::Assembler& cpu() { return cpu_; }
  /// Null for a session on the CPU.
  gles::Assembler* gles() { return gles_ ? &*gles_ : nullptr; }
  program::Assembler& on(Device device);
  void set_node(int node);

  Device device_of(const program::Operand& operand) const;
  /// Whether a lowering for `device` can take the operand as it is.
  bool serves(Device device, const program::Operand& operand) const;

  /// `to` is dense, and of the same type.
  void upload(const program::Operand& from, const program::Operand& to);
  /// The same from either device.
  void deliver_to_gpu(const program::Operand& from, const program::Operand& to);
  /// One step, and so one wait, for all.
  void download(std::span<const Download> downloads);

 private:
  const program::Program& program_;
  cpu::Assembler cpu_;
  std::optional<gles::Assembler> gles_;
};

}  // namespace muntin::runtime
