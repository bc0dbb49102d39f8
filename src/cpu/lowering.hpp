#pragma once

#include "cpu/assembler.hpp"
#include "muntin/activation.hpp"
#include "muntin/arithmetic_operation.hpp"
#include "ops/operator.hpp"

namespace muntin::cpu {

/// A node's results. None means that there is no fast kernel for this case.
using Lowered = std::vector<Operand>;

/// One node, at known shapes, on its way to becoming steps.
struct Site {
  Operand input(int index, Arrangement arrangement) const {
    return index < std::ssize(inputs) ? assembler.arranged(inputs[index], arrangement) : Operand();
  }

  /// Where to write an output: the place that it is wanted in if that is so arranged, or else new
  /// memory.
  Operand destination(Arrangement arrangement, int index = 0) const {
    const Operand& wanted = places[index];
    return wanted && satisfies(wanted.info, arrangement) ? wanted
                                                         : assembler.temporary(outputs[index]);
  }

  bool is_f32() const { return outputs[0].type() == DataType::F32; }

  Assembler& assembler;
  /// As `infer` saw them.
  ops::Operands operands;
  /// Where they are, at any strides. Only `derive` may read the model's constants from here.
  std::vector<Operand> inputs;
  const ops::Infos& outputs;
  /// For each output, where it is wanted in the end, if that is settled.
  std::vector<Operand> places;
};

/// Adds the steps for a node, and returns where its results are. They may be views of its inputs.
Lowered lower(const ops::Operator& op, const Site& site);

/// Given where a node's output is wanted, where its inputs could be computed so that the node has
/// nothing left to do. It may settle `place` itself. Returns default operands, or none, otherwise.
std::vector<Operand> place_inputs(const ops::Operator& op, const Site& site, Operand& place);

}  // namespace muntin::cpu
