#include "runtime/partitions.hpp"

#include <algorithm>
#include <unordered_map>

namespace muntin::runtime {
namespace {

Device other(Device device) { return device == Device::Cpu ? Device::Gles : Device::Cpu; }

/// The devices take turns, and each node runs in the earliest turn that it can.
std::vector<Partition> take_turns(const graph::Graph& graph, std::span<const Offer> offers,
                                  Device first) {
  std::vector<Partition> turns{{first}};
  std::unordered_map<graph::ValueId, std::size_t> turn_of;
  for (const auto& [node, device, inputs] : offers) {
    std::size_t turn = 0;
    for (const graph::ValueId input : inputs) turn = std::max(turn, turn_of[input]);
    if (turns[turn].device != device) ++turn;
    if (turn == turns.size()) turns.push_back({device});
    turns[turn].nodes.push_back(node);
    for (const graph::ValueId output : graph.nodes[node].outputs) turn_of[output] = turn;
  }
  return turns;
}

std::vector<Partition> merged(const graph::Graph& graph, const std::vector<Partition>& turns) {
  const auto is_compute_bound = [&](int node) {
    return graph.nodes[node].op->properties().is_compute_bound;
  };
  const bool needs_cpu = std::ranges::any_of(turns, [](const Partition& turn) {
    return turn.device == Device::Cpu && !turn.nodes.empty();
  });
  std::vector<Partition> partitions;
  for (const Partition& turn : turns) {
    if (turn.nodes.empty()) continue;
    const bool is_light = needs_cpu && std::ranges::none_of(turn.nodes, is_compute_bound);
    const Device device = is_light ? Device::Cpu : turn.device;
    if (partitions.empty() || partitions.back().device != device) partitions.push_back({device});
    std::ranges::copy(turn.nodes, std::back_inserter(partitions.back().nodes));
  }
  return partitions;
}

}  // namespace

std::vector<Partition> partition(const graph::Graph& graph, std::span<const Offer> offers) {
  if (offers.empty()) return {};
  if (std::ranges::count(offers, Device::Gles, &Offer::device) == 0) {
    Partition all{Device::Cpu};
    for (const Offer& offer : offers) all.nodes.push_back(offer.node);
    return {all};
  }
  const Device first = offers.front().device;
  std::vector<Partition> usual = merged(graph, take_turns(graph, offers, first));
  if (usual.size() <= 2) return usual;
  std::vector<Partition> reverse = merged(graph, take_turns(graph, offers, other(first)));
  return reverse.size() < usual.size() ? reverse : usual;
}

}  // namespace muntin::runtime
