#pragma once

#include <span>

#include "gles/launch.hpp"
#include "gles/storage.hpp"
#include "muntin/kernel.hpp"

/// @file
/// Starts programs, within the context's limits. The context must be current.

namespace muntin::gles {

/// What to bind so that a shader reaches a tensor, and where the tensor starts in that.
struct Binding {
  Binding(const Tensor& tensor, const Context& context);

  Range range;
  std::int32_t offset = 0;
};

/// Whether a shader can be sure to reach a tensor of this many bytes.
bool can_bind(Index bytes, const Limits& limits);

/// The contents of a uniform block, in a buffer of their own.
class Arguments {
 public:
  explicit Arguments(const Context& context);

  /// Uploads them unless they are unchanged.
  void set(std::span<const std::int32_t> words);
  /// In as many dispatches as the limit on the work-group count and the `Watchdog` need. If what a
  /// work group costs is unknown, `group_steps` is 0.
  void dispatch(const Program& program, const NDRange& groups, DispatchUniform uniform,
                Index group_steps = 0) const;

 private:
  Storage storage_;
  std::vector<std::int32_t> words_;
};

/// A launch with its program built and its arguments uploaded.
class Dispatch final : public muntin::Kernel {
 public:
  Dispatch(const Context& context, const Launch& launch);

  std::string name() const override { return name_; }
  const Program& program() const { return program_; }
  double multiply_adds() const { return multiply_adds_; }
  /// `tensors` are the launch's, with memory.
  void enqueue(std::span<const Tensor> tensors) const;

 private:
  Context context_;
  std::string name_;
  Program program_;
  NDRange groups_;
  Index group_steps_;
  Arguments arguments_;
  double multiply_adds_;
};

/// The part of a buffer that an operand names, if the operand's offsets count from `base`.
Tensor tensor_at(const Tensor& base, const Operand& operand);

/// Launches on tensors that exist, to be enqueued any number of times.
class Sequence final : public LaunchBuilder {
 public:
  using LaunchBuilder::LaunchBuilder;

  /// A default operand for an empty tensor.
  Operand operand_of(const Tensor& tensor);
  Operand scratch(const TensorInfo& info) override { return operand_of(Tensor(context, info)); }
  void emit(Launch launch) override;

  /// That of the first launch. Throws if there is none.
  const Program& program() const;
  void enqueue() const;

 private:
  struct Step {
    std::unique_ptr<Dispatch> dispatch;
    std::vector<Tensor> tensors;
  };

  /// The start of each operand's buffer.
  std::vector<Tensor> bases_;
  std::vector<Step> steps_;
};

}  // namespace muntin::gles
