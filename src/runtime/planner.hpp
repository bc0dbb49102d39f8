#pragma once

#include <span>

#include "cpu/assembler.hpp"
#include "gles/assembler.hpp"
#include "muntin/serving.hpp"
#include "runtime/stages.hpp"

/// @file
/// The planner turns a stage of the graph, at fixed shapes, into a `program::Program`: buffers that
/// have no address yet, and steps, each a kernel call or a transfer. Its phases are:
///
/// 1. Inference (inference.hpp) finds each value's shape, computes what depends on shapes alone,
///    and settles each `If`. A node that is left is *offered* to the GPU, if there is one.
/// 2. Partitioning (partitions.hpp) orders those nodes into *partitions*: runs on one device.
/// 3. Placement (placement.hpp) notes where values are *wanted*: a graph output in the caller's
///    memory, or a concatenation's input in its part of the result. That spares a copy.
/// 4. Lowering (lowering.cpp) hands each node to its back end, which picks kernels and adds steps.
///    Transfers (transfers.cpp) put uploads and downloads between the partitions. A value's copy
///    on the other device is its *mirror*.
/// 5. Depth-first fusion (cpu/fusion/depth_first.hpp) merges some of the CPU's steps.
///
/// A stage's *imports* are the values that come from outside it, and its *exports* those that are
/// read outside it. See stages.hpp.

namespace muntin::runtime {

/// The node of a step that only copies a result out.
inline constexpr int no_node = -1;

/// The devices that a session has.
struct SessionResources {
  cpu::CpuResources cpu;
  std::optional<gles::GpuResources> gles{};
  /// Where the graph's inputs and outputs are. What passes between stages is on the host.
  Device boundary = Device::Cpu;
  /// Begins the keys of the graph's weights, and so tells it from the model's other graphs.
  std::string graph_name{};
  /// Whether a stage keeps more plans than its last.
  bool keeps_plans = true;
  LogCallback log{};
};

/// A stage at fixed shapes.
struct PlannedStage {
  program::Program program;
  /// The external buffers, in the order of the stage's imports and exports.
  std::vector<program::Operand> imports;
  std::vector<program::Operand> exports;
};

/// Infers shapes, does the shape arithmetic, and chooses devices and kernels. Of `imports`, only
/// the watched ones need data.
PlannedStage plan_stage(const graph::Graph& graph, const Staging& staging, const Stage& stage,
                        std::span<const ConstTensorView> imports,
                        const SessionResources& resources);

}  // namespace muntin::runtime
