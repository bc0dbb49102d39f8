#include "runtime/planner.hpp"

#include <unordered_map>

#include "cpu/lowering.hpp"
#include "gles/lowering.hpp"
#include "ops/choice.hpp"
#include "program/movement.hpp"
#include "runtime/devices.hpp"
#include "runtime/partitions.hpp"
#include "runtime/wide_values.hpp"

namespace muntin::runtime {
namespace {

using program::Operand;

class Planner {
 public:
  Planner(const graph::Graph& graph, const Staging& staging, const Stage& stage,
          const Target& target)
      : graph_(graph),
        staging_(staging),
        stage_(stage),
        target_(target),
        devices_(planned_.program, target) {}

  PlannedStage run(std::span<const ConstTensorView> imports) && {
    for (std::size_t i = 0; i < imports.size(); ++i) add_import(stage_.imports[i], imports[i]);
    for (int node = stage_.first_node; node < stage_.end_node; ++node) visit(node, &Planner::infer);
    const std::vector<Partition> partitions = choose_devices();
    for (const Stage::Export& wanted : stage_.exports) add_export(wanted);
    if (target_.gles && target_.gles->f16_storage) {
      for (const ValueId value : wide_values(graph_, offers_)) want_in_own_type(value);
    }
    for (auto offer = offers_.rbegin(); offer != offers_.rend(); ++offer) {
      visit(offer->node, &Planner::place);
    }
    for (const Partition& partition : partitions) {
      if (partition.device == Device::Cpu) {
        fetch(partition, &partition == &partitions.back());
      } else {
        for (const int node : partition.nodes) visit(node, &Planner::upload_inputs);
      }
      for (const int node : partition.nodes) visit(node, &Planner::lower);
    }
    deliver_exports();
    return std::move(planned_);
  }

 private:
  struct ValueState {
    /// Dense. It has data if that is known before a run, and an empty info if it is absent.
    Tensor tensor;
    /// Where it is, once that is settled, and its copy on the other device, once there is one.
    Operand operand;
    Operand mirror{};
    /// Where it is wanted, if anywhere in particular.
    Operand place{};
    /// That of the node that computes it.
    Device device = Device::Cpu;
  };

  void visit(int index, void (Planner::*step)(int)) {
    devices_.set_node(index);
    graph::at_node(graph_.nodes[index].origin, [&] { (this->*step)(index); });
  }

  /// The value itself, or for a choice's result, the value that was chosen.
  ValueId source_of(ValueId value) const {
    const auto found = chosen_.find(value);
    return found == chosen_.end() ? value : found->second;
  }

  bool is_absent(ValueId value) {
    return value != graph::no_value && state(value).tensor.info().empty();
  }

  ValueState& state(ValueId value) {
    value = source_of(value);
    const auto [entry, is_new] = values_.try_emplace(value);
    if (const auto& constant = graph_.values[value].constant; is_new && constant) {
      const char* version = target_.cpu.references_only ? "imported" : "optimised";
      entry->second = {*constant, devices_.cpu().weights(*constant, text("{} {}", version, value))};
    }
    return entry->second;
  }

  void add_import(const Stage::Import& import, const ConstTensorView& tensor) {
    const Device device = import.input ? target_.boundary : Device::Cpu;
    planned_.imports.push_back(devices_.on(device).external(tensor.info()));
    if (tensor.info().empty()) return;
    state(import.value) = {
        import.is_watched ? Tensor::copy_of(tensor) : Tensor(nullptr, densified(tensor.info())),
        planned_.imports.back()};
  }

  void add_export(const Stage::Export& wanted) {
    const Device device = wanted.output ? target_.boundary : Device::Cpu;
    const TensorInfo& info = state(wanted.value).tensor.info();
    planned_.exports.push_back(devices_.on(device).external(info));
    want_at(wanted.value, planned_.exports.back());
    want_in_own_type(wanted.value);
  }

  /// However the GPU stores other tensors.
  void want_in_own_type(ValueId value) {
    if (state(value).device != Device::Gles) return;
    want_at(value, devices_.gles()->scratch(state(value).tensor.info()));
  }

  /// The first wish counts, for a value that a kernel on that device has yet to compute.
  void want_at(ValueId value, const Operand& place) {
    ValueState& wanted = state(value);
    if (place && !wanted.operand && !wanted.place && devices_.device_of(place) == wanted.device) {
      wanted.place = place;
    }
  }

  std::vector<ConstTensorView> operands_of(const graph::Node& node) {
    std::vector<ConstTensorView> operands;
    operands.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) {
      operands.push_back(input == graph::no_value ? Tensor() : state(input).tensor);
    }
    return operands;
  }

  void infer(int index) {
    const graph::Node& node = graph_.nodes[index];
    const std::vector<ConstTensorView> operands = operands_of(node);
    if (const auto* choice = dynamic_cast<const ops::Choice*>(node.op.get())) {
      const std::optional<int> input = choice->chosen(operands);
      if (input) chosen_.emplace(node.outputs[0], source_of(node.inputs[*input]));
      return;
    }
    if (std::ranges::any_of(node.inputs, [&](ValueId input) { return is_absent(input); })) return;
    const ops::Infos infos = node.op->infer(operands);
    for (std::size_t i = 0; i < infos.size(); ++i) {
      // The passes relied on it.
      const std::optional<int> rank = graph_.values[node.outputs[i]].outline.rank();
      require(rank.value_or(infos[i].rank()) == infos[i].rank(),
              "its result has the shape {}, but rank {} was expected", infos[i].shape(),
              rank.value_or(0));
      state(node.outputs[i]).tensor = Tensor(nullptr, infos[i]);
    }
    if (!staging_.is_shape_arithmetic[index]) {
      const bool suits_gpu =
          target_.gles && gles::accepts(*node.op, {operands, infos, target_.gles->context});
      Offer offer{index, suits_gpu ? Device::Gles : Device::Cpu, node.inputs};
      for (ValueId& input : offer.inputs) input = source_of(input);
      return offers_.push_back(std::move(offer));
    }
    const std::vector<Tensor> results = graph::evaluate(*node.op, operands, infos);
    for (std::size_t i = 0; i < results.size(); ++i) {
      state(node.outputs[i]) = {results[i], devices_.cpu().constant(results[i])};
    }
  }

  std::vector<Partition> choose_devices() {
    std::vector<Partition> partitions = partition(graph_, offers_);
    for (const auto& [device, nodes] : partitions) {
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
    const std::vector<ConstTensorView> operands = operands_of(node);
    std::vector<Operand> inputs;
    std::vector<Operand> places;
    ops::Infos outputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) {
      inputs.push_back(input == graph::no_value ? Operand() : found_on(device, input));
    }
    for (const ValueId output : node.outputs) {
      outputs.push_back(state(output).tensor.info());
      places.push_back(state(output).place);
    }
    if (device == Device::Cpu)
      return action(cpu::Site{devices_.cpu(), operands, inputs, outputs, places});
    action(gles::Site{*devices_.gles(), operands, inputs, outputs, places});
  }

  void place(int index) {
    if (target_.cpu.references_only) return;
    const graph::Node& node = graph_.nodes[index];
    at_site(node, [&](const auto& site) {
      const auto places = program::place_inputs(*node.op, site, state(node.outputs[0]).place);
      for (std::size_t i = 0; i < places.size(); ++i) want_at(node.inputs[i], places[i]);
    });
  }

  /// Where a value is downloaded to. For an export that is its final place, which spares a copy.
  Operand host_place_for(ValueId value) {
    for (std::size_t i = 0; i < stage_.exports.size(); ++i) {
      const Operand& place = planned_.exports[i];
      if (source_of(stage_.exports[i].value) == source_of(value) &&
          devices_.device_of(place) == Device::Cpu)
        return place;
    }
    return devices_.cpu().temporary(state(value).tensor.info());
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
      state(value).mirror = devices_.gles()->scratch(state(value).tensor.info());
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
  const Staging& staging_;
  const Stage& stage_;
  const Target& target_;
  PlannedStage planned_;
  Devices devices_;
  /// The nodes that compute in a run.
  std::vector<Offer> offers_;
  std::unordered_map<ValueId, ValueState> values_;
  std::unordered_map<ValueId, ValueId> chosen_;
};

}  // namespace

PlannedStage plan_stage(const graph::Graph& graph, const Staging& staging, const Stage& stage,
                        std::span<const ConstTensorView> imports, const Target& target) {
  return Planner(graph, staging, stage, target).run(imports);
}

}  // namespace muntin::runtime
