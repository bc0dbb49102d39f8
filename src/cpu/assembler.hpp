#pragma once

#include <concepts>

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/weight_cache.hpp"
#include "muntin/precision.hpp"
#include "muntin/scheduler.hpp"
#include "program/assembler.hpp"

namespace muntin::cpu {

using program::Arguments;
using program::Arrangement;
using program::Operand;

/// What a program is made for.
struct CpuResources {
  Isa isa;
  Scheduler& scheduler;
  WeightCache& weights;
  /// Whether every node runs its plain reference.
  bool references_only = false;
  /// Whether a convolution may use Winograd's method.
  bool winograd = true;
  /// One that this tier uses.
  Precision precision = Precision::F32;
  /// Whether runs mostly wait for weights, as a decoder's do. A matmul's are then packed in 16 bits
  /// if that loses nothing.
  bool narrows_weights = false;
};

/// Writes the CPU's steps.
class Assembler final : public program::Assembler {
 public:
  Assembler(program::Program& program, const CpuResources& resources)
      : program::Assembler(program, Device::Cpu), resources_(resources) {}

  const CpuResources& resources() const { return resources_; }
  Operand uncached(const Operand& operand) override;

  template <std::derived_from<EngineKernel> K, class... Args>
  std::unique_ptr<K> make(const Args&... args) const {
    return std::make_unique<K>(resources_.isa, args...);
  }

  /// Adds a step, and scratch if the kernel wants some. Default operands are left out.
  void add(std::unique_ptr<Kernel> kernel, Arguments arguments,
           std::vector<Slot> overwritable = {});

  /// Adds a step that runs the current node's plain reference, on one thread. Its inputs and
  /// outputs are dense, and in the slots of their numbers.
  void add_reference(Arguments arguments) { add(nullptr, std::move(arguments)); }
  /// What `kernel` makes of `source`: computed now if that is a constant, and else in each run.
  Operand derive(std::unique_ptr<Kernel> kernel, const Operand& source, const TensorInfo& result);
  /// The same for any function of a constant, which `name` tells from all others.
  Operand derive(const Operand& source, std::string_view name,
                 const std::function<Tensor(const ConstTensorView&)>& make);
  Operand derive_in_each_run(std::unique_ptr<Kernel> kernel, const Operand& source,
                             const TensorInfo& result);
  /// A constant's elements.
  ConstTensorView elements_of(const Operand& constant) const;

  /// A 16-bit type that holds all of a model's F32 constant exactly, or else the operand's own.
  DataType narrowest_type(const Operand& weights);

  /// Dense, for a kernel that reads a little of it, and at any alignment. A large constant is
  /// left in the model's file.
  Operand in_place(const Operand& table);

 private:
  void add_copy_step(const Operand& from, const Operand& to) override;
  Operand dense_copy(const Operand& operand) override;

  CpuResources resources_;
};

}  // namespace muntin::cpu
