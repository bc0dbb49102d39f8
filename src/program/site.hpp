#pragma once

#include "ops/operator.hpp"
#include "program/assembler.hpp"

namespace muntin::program {

/// A node's results, perhaps without those that are only its reference's scratch. None means that
/// there is no fast kernel for this case.
using Lowered = std::vector<Operand>;

/// The one argument of a lowering, besides the operator: a node at known shapes, with the buffers
/// that its inputs are in, those that its outputs are wanted in, and the assembler to add steps to.
/// `DeviceAssembler` is a back end's. The lowerings that back ends share find its `add_` functions
/// through it.
template <class DeviceAssembler>
struct Site {
  /// As it is. Only a lowering that derives something from it may take a constant so.
  Operand given(int index) const { return index < std::ssize(inputs) ? inputs[index] : Operand(); }

  Operand input(int index, Arrangement arrangement) const {
    return assembler.arranged(given(index), arrangement);
  }

  /// Where to write an output: the place that it is wanted in if that is so arranged, or else new
  /// memory.
  Operand destination(Arrangement arrangement, int index = 0) const {
    const Operand& wanted = places[index];
    return wanted && satisfies(wanted.info, arrangement) ? wanted
                                                         : assembler.temporary(outputs[index]);
  }

  bool is_f32() const { return outputs[0].type() == DataType::F32; }

  DeviceAssembler& assembler;
  /// As `infer` saw them.
  ops::InputViews views;
  /// Where they are, at any strides: on the assembler's device, or among the host's constants.
  std::vector<Operand> inputs;
  const ops::InfoList& outputs;
  /// For each output, where it is wanted in the end, if that is settled.
  std::vector<Operand> places;
};

/// Calls `function` if `op` is of the type that it takes, and otherwise returns a default result.
template <class Result, class Op, class... Args>
Result call_as(Result (*function)(const Op&, const Args&...), const ops::Operator& op,
               const Args&... args) {
  const auto* typed = op.as<Op>();
  return typed != nullptr ? function(*typed, args...) : Result();
}

}  // namespace muntin::program
