#include "runtime/backends.hpp"

namespace muntin::runtime {

using program::Operand;

Backends::Backends(program::Program& program, const SessionResources& resources)
    : program_(program), cpu_(program, resources.cpu) {
  if (resources.gles) gles_.emplace(program, *resources.gles);
}

program::Assembler& Backends::on(Device device) {
  if (device == Device::Gles) return *gles_;
  return cpu_;
}

void Backends::set_node(int node) {
  cpu_.set_node(node);
  if (gles_) gles_->set_node(node);
}

Device Backends::device_of(const Operand& operand) const {
  return program_.buffer_of(operand).device;
}

bool Backends::serves(Device device, const Operand& operand) const {
  const program::Buffer& buffer = program_.buffer_of(operand);
  return buffer.device == device ||
         (buffer.device == Device::Cpu && buffer.kind == program::Buffer::Kind::Constant);
}

}  // namespace muntin::runtime
