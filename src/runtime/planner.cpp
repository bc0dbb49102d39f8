#include "runtime/planner.hpp"

#include <memory_resource>
#include <unordered_map>

#include "cpu/bands/chain_layers.hpp"
#include "cpu/lowering.hpp"
#include "gles/lowering.hpp"
#include "program/movement.hpp"
#include "runtime/devices.hpp"
#include "runtime/inference.hpp"
#include "runtime/partitions.hpp"
#include "runtime/wide_values.hpp"

namespace muntin::runtime {
namespace {

using program::Operand;

class Planner {
 public:
  Planner(const graph::Graph& graph, const Staging& staging, const Stage& stage,
          std::span<const ConstTensorView> imports, const Target& target)
      : graph_(graph),
        stage_(stage),
        target_(target),
        known_(graph, staging, stage, imports),
        devices_(planned_.program, target) {
    for (std::size_t i = 0; i < imports.size(); ++i)
      add_import(stage.imports[i], imports[i].info());
  }

  PlannedStage run() && {
    for (int node = stage_.first_node; node < stage_.end_node; ++node) visit(node, &Planner::infer);
    const std::vector<Partition> partitions = choose_devices();
    // Buffers and steps are large, and growing their lists was much of the time that a plan took.
    values_.reserve(3 * offers_.size());
    planned_.program.buffers.reserve(4 * offers_.size());
    planned_.program.steps.reserve(offers_.size());
    for (const Stage::Export& wanted : stage_.exports) add_export(wanted);
    if (target_.gles && target_.gles->f16_storage) {
      for (const ValueId value : wide_values(graph_, offers_)) want_in_own_type(value);
    }
    for (auto offer = offers_.rbegin(); offer != offers_.rend(); ++offer) {
      visit(offer->node, &Planner::place);
    }
    for (const Partition& partition : partitions) {
      if (partition.device == Device::Gles) {
        for (const int node : partition.nodes) visit(node, &Planner::upload_inputs);
      } else if (target_.gles) {
        fetch(partition, &partition == &partitions.back());
      }
      for (const int node : partition.nodes) visit(node, &Planner::lower);
    }
    deliver_exports();
    cpu::chain_layers(planned_.program, devices_.cpu());
    return std::move(planned_);
  }

 private:
  struct ValueState {
    /// Where it is, once that is settled, and its copy on the other device, once there is one.
    Operand operand;
    Operand mirror{};
    /// Where it is wanted, if anywhere in particular.
    Operand place{};
    /// Its first export on the host, if it has one.
    std::optional<std::size_t> host_export{};
    /// That of the node that computes it.
    Device device = Device::Cpu;
  };

  void visit(int index, void (Planner::*step)(int)) {
    devices_.set_node(index);
    graph::at_node(*graph_.nodes[index].origin, [&] { (this->*step)(index); });
  }

  const TensorInfo& info_of(ValueId value) const { return known_[value].info(); }

  /// Only the values that a run touches have one.
  ValueState& state(ValueId value) {
    value = known_.source_of(value);
    const auto [entry, is_new] = values_.try_emplace(value);
    if (!is_new) return entry->second;
    if (const auto& constant = graph_.values[value].constant) {
      const char* version = target_.cpu.references_only ? "imported " : "optimised ";
      entry->second.operand = devices_.cpu().weights(*constant, version + std::to_string(value));
    } else if (const Tensor& tensor = known_[value]; tensor.data() != nullptr) {
      entry->second.operand = devices_.cpu().constant(tensor);
    }
    return entry->second;
  }

  void add_import(const Stage::Import& import, const TensorInfo& info) {
    const Device device = import.input ? target_.boundary : Device::Cpu;
    planned_.imports.push_back(devices_.on(device).external(info));
    values_[import.value].operand = planned_.imports.back();
  }

  void add_export(const Stage::Export& wanted) {
    const Device device = wanted.output ? target_.boundary : Device::Cpu;
    const TensorInfo& info = info_of(wanted.value);
    if (ValueState& exported = state(wanted.value);
        device == Device::Cpu && !exported.host_export) {
      exported.host_export = planned_.exports.size();
    }
    planned_.exports.push_back(devices_.on(device).external(info));
    want_at(wanted.value, planned_.exports.back());
    want_in_own_type(wanted.value);
  }

  /// However the GPU stores other tensors.
  void want_in_own_type(ValueId value) {
    if (state(value).device != Device::Gles) return;
    want_at(value, devices_.gles()->scratch(info_of(value)));
  }

  /// The first wish counts, for a value that a kernel on that device has yet to compute.
  void want_at(ValueId value, const Operand& place) {
    ValueState& wanted = state(value);
    if (place && !wanted.operand && !wanted.place && devices_.device_of(place) == wanted.device) {
      wanted.place = place;
    }
  }

  void infer(int index) {
    const std::optional<ops::Infos> infos = known_.infer(index);
    if (!infos) return;
    const graph::Node& node = graph_.nodes[index];
    const bool suits_gpu = target_.gles && gles::accepts(*node.op, {known_.operands_of(node),
                                                                    *infos, target_.gles->context});
    Offer offer{index, suits_gpu ? Device::Gles : Device::Cpu, node.inputs};
    for (ValueId& input : offer.inputs) input = known_.source_of(input);
    offers_.push_back(std::move(offer));
  }

  std::vector<Partition> choose_devices() {
    std::vector<Partition> partitions = partition(graph_, offers_);
    for (const auto& [device, nodes] : partitions) {
      if (device == Device::Cpu) continue;
      for (const int node : nodes) {
        for (const ValueId output : graph_.nodes[node].outputs) state(output).device = device;
      }
    }
    return partitions;
  }

  /// Where a value is for `device`, or a default operand if it has yet to be moved there.
  Operand found_on(Device device, ValueId value) {
    const ValueState& found = state(value);
    return !found.operand || devices_.serves(device, found.operand) ? found.operand : found.mirror;
  }

  /// Calls `action(site)` with what the node's back end needs to know about it.
  template <class Action>
  void at_site(const graph::Node& node, const Action& action) {
    const Device device = state(node.outputs[0]).device;
    const ops::Operands operands = known_.operands_of(node);
    std::vector<Operand> inputs;
    std::vector<Operand> places;
    ops::Infos outputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) {
      inputs.push_back(input == graph::no_value ? Operand() : found_on(device, input));
    }
    for (const ValueId output : node.outputs) {
      outputs.push_back(info_of(output));
      places.push_back(state(output).place);
    }
    const auto site = [&]<class Assembler>(Assembler& assembler) {
      return program::Site<Assembler>{assembler, operands, std::move(inputs), outputs,
                                      std::move(places)};
    };
    if (device == Device::Cpu) return action(site(devices_.cpu()));
    action(site(*devices_.gles()));
  }

  void place(int index) {
    const graph::Node& node = graph_.nodes[index];
    if (target_.cpu.references_only || !program::may_place_inputs(*node.op)) return;
    at_site(node, [&](const auto& site) {
      const auto places = program::place_inputs(*node.op, site, state(node.outputs[0]).place);
      for (std::size_t i = 0; i < places.size(); ++i) want_at(node.inputs[i], places[i]);
    });
  }

  /// Where a value is downloaded to. For an export that is its final place, which spares a copy.
  Operand host_place_for(ValueId value) {
    const std::optional<std::size_t> index = state(value).host_export;
    return index ? planned_.exports[*index] : devices_.cpu().temporary(info_of(value));
  }

  /// Downloads all that a partition of the CPU's reads. The last brings the host's exports along.
  void fetch(const Partition& partition, bool is_last) {
    std::vector<Devices::Download> downloads;
    const auto add = [&](ValueId value) {
      if (value == graph::no_value || !state(value).operand || found_on(Device::Cpu, value)) return;
      ValueState& fetched = state(value);
      fetched.mirror = host_place_for(value);
      downloads.push_back({fetched.operand, fetched.mirror});
    };
    for (const int node : partition.nodes) std::ranges::for_each(graph_.nodes[node].inputs, add);
    for (std::size_t i = 0; i < stage_.exports.size() && is_last; ++i) {
      if (devices_.device_of(planned_.exports[i]) == Device::Cpu) add(stage_.exports[i].value);
    }
    devices_.set_node(partition.nodes.front());
    devices_.download(downloads);
  }

  /// Before its partition starts, so that no upload has to wait for that partition's shaders.
  void upload_inputs(int index) {
    const graph::Node& node = graph_.nodes[index];
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      const ValueId value = node.inputs[i];
      if (value == graph::no_value || node.op->shapes_need(i)) continue;
      if (!state(value).operand || found_on(Device::Gles, value)) continue;
      state(value).mirror = devices_.gles()->scratch(info_of(value));
      devices_.upload(state(value).operand, state(value).mirror);
    }
  }

  void lower(int index) {
    const graph::Node& node = graph_.nodes[index];
    at_site(node, [&](const auto& site) {
      const program::Lowered results = lower_node(*node.op, site);
      for (std::size_t i = 0; i < results.size(); ++i) {
        ValueState& output = state(node.outputs[i]);
        if (output.place) site.assembler.copy(results[i], output.place);
        output.operand = output.place ? output.place : results[i];
        if (!results[i].info.is_dense()) output.operand.node = index;
      }
    });
  }

  void deliver_exports() {
    devices_.set_node(no_node);
    std::vector<Devices::Download> downloads;
    for (std::size_t i = 0; i < stage_.exports.size(); ++i) {
      const ValueId value = stage_.exports[i].value;
      const Operand& to = planned_.exports[i];
      if (!to) continue;
      const Device device = devices_.device_of(to);
      const Operand& from = state(value).operand;
      if (device == Device::Gles) {
        devices_.deliver_to_gpu(from, to);
      } else if (const Operand on_host = found_on(device, value)) {
        devices_.cpu().copy(on_host, to);
      } else {
        downloads.push_back({from, to});
      }
    }
    devices_.download(downloads);
  }

  const graph::Graph& graph_;
  const Stage& stage_;
  const Target& target_;
  Inference known_;
  PlannedStage planned_;
  Devices devices_;
  /// The nodes that compute in a run.
  std::vector<Offer> offers_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<ValueId, ValueState> values_{&memory_};
};

}  // namespace

PlannedStage plan_stage(const graph::Graph& graph, const Staging& staging, const Stage& stage,
                        std::span<const ConstTensorView> imports, const Target& target) {
  return Planner(graph, staging, stage, imports, target).run();
}

}  // namespace muntin::runtime
