#include "runtime/devices.hpp"

#include "gles/lowering.hpp"

namespace muntin::runtime {

using program::Operand;
using Kind = program::Step::Kind;

Devices::Devices(program::Program& program, const Target& target)
    : program_(program), cpu_(program, target.cpu) {
  if (target.gles) gles_.emplace(program, *target.gles);
}

program::Assembler& Devices::on(Device device) {
  if (device == Device::Gles) return *gles_;
  return cpu_;
}

void Devices::set_node(int node) {
  cpu_.set_node(node);
  if (gles_) gles_->set_node(node);
}

Device Devices::device_of(const Operand& operand) const {
  return program_.buffer_of(operand).device;
}

bool Devices::serves(Device device, const Operand& operand) const {
  const program::Buffer& buffer = program_.buffer_of(operand);
  return buffer.device == device ||
         (buffer.device == Device::Cpu && buffer.kind == program::Buffer::Kind::Constant);
}

void Devices::upload(const Operand& from, const Operand& to) {
  const Operand dense = cpu_.arranged(from, program::Arrangement::Dense);
  gles_->add_step(Kind::Upload, nullptr, {{Slot::Src0, dense}, {Slot::Dst0, to}});
}

void Devices::deliver_to_gpu(const Operand& from, const Operand& to) {
  if (device_of(from) == Device::Cpu) return upload(from, to);
  if (gles::is_storable(to.info.type())) return gles_->copy(from, to);
  // An input that is also an output, of a type that no shader copies.
  const Download passage{from, cpu_.temporary(to.info)};
  download({&passage, 1});
  upload(passage.to, to);
}

void Devices::download(std::span<const Download> downloads) {
  program::Arguments arguments;
  for (int i = 0; i < std::ssize(downloads); ++i) {
    const auto& [from, to] = downloads[i];
    arguments.emplace_back(src_slot(i), gles_->dense_as(to.info.type(), from));
    arguments.emplace_back(dst_slot(i), to);
  }
  if (!arguments.empty()) gles_->add_step(Kind::Download, nullptr, std::move(arguments));
}

}  // namespace muntin::runtime
