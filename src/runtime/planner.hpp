#pragma once

#include <span>

#include "cpu/assembler.hpp"
#include "runtime/stages.hpp"

namespace muntin::runtime {

/// The node of a step that only copies a result out.
inline constexpr int no_node = -1;

/// A stage at fixed shapes.
struct PlannedStage {
  cpu::Program program;
  /// The external buffers, in the order of the stage's imports and exports.
  std::vector<cpu::Operand> imports;
  std::vector<cpu::Operand> exports;
};

/// Infers shapes, does the shape arithmetic, and chooses kernels. Of `imports`, only the watched
/// ones need data.
PlannedStage plan_stage(const graph::Graph& graph, const Staging& staging, const Stage& stage,
                        std::span<const ConstTensorView> imports, const cpu::Target& target);

}  // namespace muntin::runtime
