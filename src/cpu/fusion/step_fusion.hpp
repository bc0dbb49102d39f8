#pragma once

#include <span>

#include "cpu/assembler.hpp"

namespace muntin::cpu {

/// A pass that replaces runs of a program's steps by one step each.
class StepFusion {
 public:
  StepFusion(program::Program& program, Assembler& assembler);
  virtual ~StepFusion() = default;

  void run();

 protected:
  /// How many steps from the first on make the best group; 1 if none pays.
  virtual std::size_t best_group(std::span<const program::Step> steps) const = 0;
  /// Calls `add_step`.
  virtual void add_group(std::span<program::Step> steps) = 0;

  /// Adds the step that does the work of `steps`.
  void add_step(std::span<const program::Step> steps, std::unique_ptr<Kernel> kernel,
                Arguments arguments, std::vector<Slot> overwritable = {});

  /// For a step whose kernel is known to be a K.
  template <class K>
  static std::unique_ptr<K> take_kernel(program::Step& step) {
    return std::unique_ptr<K>(static_cast<K*>(step.kernel.release()));
  }

  const program::Buffer& buffer_of(const Operand& operand) const {
    return program_.buffer_of(operand);
  }
  /// How many arguments of all steps lie in its buffer.
  int uses_of(const Operand& operand) const { return uses_[operand.buffer]; }
  bool is_whole_temporary(const Operand& operand) const {
    return program_.is_whole_temporary(operand);
  }
  int threads() const { return assembler_.resources().scheduler.thread_count(); }

 private:
  program::Program& program_;
  Assembler& assembler_;
  std::vector<int> uses_;
};

}  // namespace muntin::cpu
