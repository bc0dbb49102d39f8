#include "runtime/planner.hpp"

#include <chrono>
#include "core/interruption.hpp"
#include "cpu/fusion/chains.hpp"
#include "cpu/fusion/depth_first.hpp"
#include "gles/lowering.hpp"
#include "runtime/planning.hpp"
#include "runtime/wide_values.hpp"

namespace muntin::runtime {
namespace {

/// Calls `action(planning, node)`. Its steps and its errors are that node's.
template <class Action>
void visit(Planning& planning, int node, const Action& action) {
  // It may pack weights.
  allow_interruption();
  planning.backends.set_node(node);
  graph::at_node(*planning.graph.nodes[node].origin, [&] { action(planning, node); });
}

/// Returns the nodes that compute in a run, each with the device that would take it.
std::vector<Offer> infer_shapes(Planning& planning) {
  const std::optional<gles::GpuResources>& gpu = planning.resources.gles;
  Inference& known = planning.known;
  std::vector<Offer> offers;
  for (int index = planning.stage.first_node; index < planning.stage.end_node; ++index) {
    const graph::Node& node = planning.graph.nodes[index];
    graph::at_node(*node.origin, [&] {
      const std::optional<ops::InfoList> infos = known.infer(index);
      if (!infos) return;
      const bool suits_gpu =
          gpu && gles::accepts(*node.op, {known.views_of(node), *infos, gpu->context});
      Offer& offer =
          offers.emplace_back(Offer{index, suits_gpu ? Device::Gles : Device::Cpu, node.inputs});
      for (ValueId& input : offer.inputs) input = known.source_of(input);
    });
  }
  return offers;
}

void place_values(Planning& planning, std::span<const Offer> offers,
                  std::span<const Partition> partitions) {
  for (const auto& [device, nodes] : partitions) {
    if (device == Device::Cpu) continue;
    for (const int node : nodes) {
      for (const ValueId output : planning.graph.nodes[node].outputs)
        planning.placement[output].device = device;
    }
  }
  for (const Stage::Export& wanted : planning.stage.exports) add_export(planning, wanted);
  if (planning.resources.gles && planning.resources.gles->f16_storage) {
    for (const ValueId value : wide_values(planning.graph, offers))
      planning.placement.want_in_own_type(value);
  }
  // Backwards, so that a wish passes through any number of reshapes and concatenations.
  for (auto offer = offers.rbegin(); offer != offers.rend(); ++offer) {
    visit(planning, offer->node, place_inputs);
  }
}

void add_steps(Planning& planning, std::span<const Partition> partitions) {
  for (const Partition& partition : partitions) {
    if (partition.device == Device::Gles) {
      // All of them first, so that no upload has to wait for this partition's shaders.
      for (const int node : partition.nodes) visit(planning, node, upload_inputs);
    } else if (planning.resources.gles) {
      download_inputs(planning, partition, &partition == &partitions.back());
    }
    for (const int node : partition.nodes) visit(planning, node, lower);
  }
  deliver_exports(planning);
}

void log_plan(const Planning& planning, std::span<const ConstTensorView> imports,
              std::chrono::duration<double, std::milli> taken) {
  /// A reference takes some 20 µs for so many.
  constexpr Index elements_that_matter = 4096;
  constexpr std::size_t most_shapes = 6;
  const LogCallback& log = planning.resources.log;
  const std::vector<program::Step>& steps = planning.planned.program.steps;
  const auto shape_of = [](const ConstTensorView& tensor) { return tensor.shape(); };
  log({LogMessage::Kind::NewPlan,
       text("planned {} steps in {:.1f} ms, for the shapes {}{}", steps.size(), taken.count(),
            join(imports.first(std::min(imports.size(), most_shapes)), ", ", shape_of),
            imports.size() > most_shapes ? ", ..." : "")});
  for (const program::Step& step : steps) {
    const auto is_large = [](const auto& argument) {
      return argument.second.info.elements() >= elements_that_matter;
    };
    if (!step.is_reference() || std::ranges::none_of(step.arguments, is_large)) continue;
    log({LogMessage::Kind::SlowNode,
         text("{} has no fast kernel for this case", *planning.graph.nodes[step.node].origin)});
  }
}

}  // namespace

PlannedStage plan_stage(const graph::Graph& graph, const Staging& staging, const Stage& stage,
                        std::span<const ConstTensorView> imports,
                        const SessionResources& resources) {
  const auto start = std::chrono::steady_clock::now();
  Planning planning{graph, stage, resources, {graph, staging, stage, imports}};
  for (std::size_t i = 0; i < imports.size(); ++i)
    add_import(planning, stage.imports[i], imports[i].info());
  const std::vector<Offer> offers = infer_shapes(planning);
  const std::vector<Partition> partitions = partition(graph, offers);

  // Buffers and steps are large, and growing their lists would take much of a plan's time.
  program::Program& program = planning.planned.program;
  planning.placement.reserve(3 * offers.size());
  program.buffers.reserve(3 * offers.size());
  program.steps.reserve(offers.size());

  place_values(planning, offers, partitions);
  add_steps(planning, partitions);
  cpu::fuse_depth_first(program, planning.backends.cpu());
  cpu::fuse_chains(program, planning.backends.cpu());
  if (resources.log) log_plan(planning, imports, std::chrono::steady_clock::now() - start);
  return std::move(planning.planned);
}

}  // namespace muntin::runtime
