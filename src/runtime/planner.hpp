#pragma once

#include <span>

#include "cpu/assembler.hpp"
#include "gles/assembler.hpp"
#include "runtime/stages.hpp"

namespace muntin::runtime {

/// The node of a step that only copies a result out.
inline constexpr int no_node = -1;

/// The devices that a session has.
struct Target {
  cpu::Target cpu;
  std::optional<gles::Target> gles{};
  /// Where the graph's inputs and outputs are. What passes between stages is on the host.
  Device boundary = Device::Cpu;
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
                        std::span<const ConstTensorView> imports, const Target& target);

}  // namespace muntin::runtime
