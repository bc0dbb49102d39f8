// Moves tensors into and out of a stage, and between its devices.

#include "gles/lowering.hpp"
#include "runtime/planning.hpp"

namespace muntin::runtime {
namespace {

using program::Operand;

/// A tensor on the GPU, and the dense host memory that is to get it.
struct Download {
  Operand from;
  Operand to;
};

/// `to` is dense, and of the same type.
void upload(Backends& backends, const Operand& from, const Operand& to) {
  const Operand dense = backends.cpu().arranged(from, program::Arrangement::Dense);
  backends.gles()->add_step(program::Step::Kind::Upload, nullptr,
                            {{Slot::Src0, dense}, {Slot::Dst0, to}});
}

/// One step, and so one wait, for all.
void download(Backends& backends, std::span<const Download> downloads) {
  if (downloads.empty()) return;
  program::Arguments arguments;
  for (int i = 0; i < std::ssize(downloads); ++i) {
    const auto& [from, to] = downloads[i];
    arguments.emplace_back(src_slot(i), backends.gles()->dense_as(to.info.type(), from));
    arguments.emplace_back(dst_slot(i), to);
  }
  backends.gles()->add_step(program::Step::Kind::Download, nullptr, std::move(arguments));
}

void deliver_to_gpu(Backends& backends, const Operand& from, const Operand& to) {
  if (backends.device_of(from) == Device::Cpu) return upload(backends, from, to);
  if (gles::is_storable(to.info.type())) return backends.gles()->copy(from, to);
  // An input that is also an output, of a type that no shader copies.
  const Download passage{from, backends.cpu().temporary(to.info)};
  download(backends, {&passage, 1});
  upload(backends, passage.to, to);
}

}  // namespace

void add_import(Planning& planning, const Stage::Import& import, const TensorInfo& info) {
  const Device device = import.input ? planning.resources.boundary : Device::Cpu;
  const Operand external = planning.backends.on(device).external(info);
  planning.planned.imports.push_back(external);
  planning.placement.add_import(import.value, external);
}

void add_export(Planning& planning, const Stage::Export& wanted) {
  const Device device = wanted.output ? planning.resources.boundary : Device::Cpu;
  Placement::Location& location = planning.placement[wanted.value];
  const Operand external =
      planning.backends.on(device).external(planning.known[wanted.value].info());
  planning.planned.exports.push_back(external);
  if (device == Device::Cpu && !location.host_export) location.host_export.set(external);
  planning.placement.want_at(wanted.value, external);
  planning.placement.want_in_own_type(wanted.value);
}

void upload_inputs(Planning& planning, int node) {
  const graph::Node& reader = planning.graph.nodes[node];
  for (int i = 0; i < std::ssize(reader.inputs); ++i) {
    const ValueId value = reader.inputs[i];
    if (value == graph::no_value || reader.op->shapes_need(i)) continue;
    Placement::Location& location = planning.placement[value];
    if (!location.operand || planning.placement.found_on(Device::Gles, value)) continue;
    location.mirror.set(planning.backends.gles()->scratch(planning.known[value].info()));
    upload(planning.backends, location.operand, location.mirror.get());
  }
}

void download_inputs(Planning& planning, const Partition& partition, bool is_last) {
  Backends& backends = planning.backends;
  std::vector<Download> downloads;
  const auto add = [&](ValueId value) {
    if (value == graph::no_value) return;
    Placement::Location& location = planning.placement[value];
    if (!location.operand || planning.placement.found_on(Device::Cpu, value)) return;
    location.mirror.set(location.host_export
                            ? location.host_export.get()
                            : backends.cpu().temporary(planning.known[value].info()));
    downloads.push_back({location.operand, location.mirror.get()});
  };
  for (const int node : partition.nodes)
    std::ranges::for_each(planning.graph.nodes[node].inputs, add);
  for (std::size_t i = 0; i < planning.stage.exports.size() && is_last; ++i) {
    const bool is_for_host = backends.device_of(planning.planned.exports[i]) == Device::Cpu;
    if (is_for_host) add(planning.stage.exports[i].value);
  }
  backends.set_node(partition.nodes.front());
  download(backends, downloads);
}

void deliver_exports(Planning& planning) {
  Backends& backends = planning.backends;
  backends.set_node(no_node);
  std::vector<Download> downloads;
  for (std::size_t i = 0; i < planning.stage.exports.size(); ++i) {
    const ValueId value = planning.stage.exports[i].value;
    const Operand& to = planning.planned.exports[i];
    if (!to) continue;
    const Operand& from = planning.placement[value].operand;
    if (backends.device_of(to) == Device::Gles) {
      deliver_to_gpu(backends, from, to);
    } else if (const Operand on_host = planning.placement.found_on(Device::Cpu, value)) {
      backends.cpu().copy(on_host, to);
    } else {
      downloads.push_back({from, to});
    }
  }
  download(backends, downloads);
}

}  // namespace muntin::runtime
