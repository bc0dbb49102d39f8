#include "runtime/placement.hpp"

namespace muntin::runtime {

Placement::Location& Placement::operator[](ValueId value) {
  value = known_.source_of(value);
  const auto [entry, is_new] = locations_.try_emplace(value);
  if (!is_new) return entry->second;
  if (const auto& constant = graph_.values[value].constant) {
    entry->second.operand = backends_.cpu().weights(*constant, graph_name_ + std::to_string(value));
  } else if (const Tensor& tensor = known_[value]; tensor.data() != nullptr) {
    entry->second.operand = backends_.cpu().constant(tensor);
  } else if (const Compact* compact = known_.compact(value)) {
    entry->second.operand = backends_.cpu().constant(compact->list).view(compact->region);
  }
  return entry->second;
}

program::Operand Placement::found_on(Device device, ValueId value) {
  const Location& found = (*this)[value];
  return !found.operand || backends_.serves(device, found.operand) ? found.operand
                                                                   : found.mirror.get();
}

void Placement::want_at(ValueId value, const program::Operand& place) {
  Location& location = (*this)[value];
  const bool is_open = !location.operand && !location.wanted;
  if (place && is_open && backends_.device_of(place) == location.device) location.wanted.set(place);
}

void Placement::want_in_own_type(ValueId value) {
  if ((*this)[value].device != Device::Gles) return;
  want_at(value, backends_.gles()->scratch(known_[value].info()));
}

}  // namespace muntin::runtime
