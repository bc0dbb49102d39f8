#pragma once

#include <concepts>
#include <unordered_map>

#include "cpu/kernels/engine_kernel.hpp"
#include "cpu/program.hpp"
#include "cpu/weight_cache.hpp"
#include "muntin/scheduler.hpp"

namespace muntin::cpu {

/// What a program is made for.
struct Target {
  Isa isa;
  Scheduler& scheduler;
  WeightCache& weights;
  /// Whether every node runs its plain reference.
  bool references_only = false;
};

/// What a kernel asks of a tensor's strides; each includes the one before.
enum class Arrangement {
  Any,
  Rows,     ///< The last axis is contiguous.
  Pitched,  ///< And rows are evenly spaced, as in some channels of a channels-last image.
  Dense,
};

bool satisfies(const TensorInfo& info, Arrangement arrangement);

/// Writes a program, step by step.
class Assembler {
 public:
  explicit Assembler(const Target& target) : target_(target) {}

  const Target& target() const { return target_; }
  /// The node that the next steps belong to.
  void set_node(int node) { node_ = node; }

  Operand temporary(const TensorInfo& info);
  Operand external(const TensorInfo& info);
  Operand constant(const Tensor& tensor);
  /// A constant of the model. What is derived from it is cached under `key`.
  Operand weights(const Tensor& tensor, std::string key);
  /// For a view that changes from plan to plan: nothing that is derived from it is cached.
  Operand uncached(const Operand& operand);

  template <std::derived_from<EngineKernel> K, class... Args>
  std::unique_ptr<K> make(const Args&... args) const {
    return std::make_unique<K>(target_.isa, args...);
  }

  /// Adds a step, and scratch if the kernel wants some. Default operands are left out.
  void add(std::unique_ptr<Kernel> kernel, Arguments arguments,
           std::vector<Slot> overwritable = {});

  /// What `kernel` makes of `source`: computed now if that is a constant, and else in each run.
  Operand derive(std::unique_ptr<Kernel> kernel, const Operand& source, const TensorInfo& result);

  /// Adds nothing if `from` is `to`.
  void copy(const Operand& from, const Operand& to);
  /// The operand itself if a step may read it and it is so arranged, and else a dense copy, made
  /// only once.
  Operand arranged(const Operand& operand, Arrangement arrangement);
  /// A view if the strides allow one, and else of a dense copy.
  Operand reshape(const Operand& operand, const Shape& shape);

  Program finish() && { return std::move(program_); }

 private:
  Operand add_buffer(Buffer buffer, const TensorInfo& info);

  Target target_;
  Program program_;
  int node_ = 0;
  /// For each buffer, its views that have dense copies.
  std::unordered_map<int, std::vector<std::pair<Operand, Operand>>> copies_;
};

}  // namespace muntin::cpu
