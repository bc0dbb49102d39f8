#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "muntin/export.hpp"
#include "muntin/gles/kernel_library.hpp"
#include "muntin/gles/tensor.hpp"
#include "muntin/kernel.hpp"

namespace muntin::gles {

/// A kernel that runs a compute shader. It is configured on tensors of one context, and keeps them
/// alive.
///
/// A kernel of your own calls `configure_kernel` in its `configure`. Its `execute` adds the
/// arguments and calls `enqueue`, for each slice of the window. The shader finds the arguments, in
/// order, as the `int` and `float` members of its only `layout(std140) uniform` block.
class MUNTIN_API Kernel : public muntin::Kernel {
 public:
  Kernel();
  Kernel(Kernel&&) noexcept;
  Kernel& operator=(Kernel&&) noexcept;
  ~Kernel() override;

  /// Enqueues a part of `window()`, after everything enqueued so far, and does not wait.
  void run(const Window& window);
  /// The GPU is parallel already, and calls from several threads take turns.
  bool is_parallelisable() const override { return false; }

  /// The program that does the work, for the current hint and target.
  Program kernel() const;

  /// Sets the work-group size, before or after `configure`. It never changes the result, and need
  /// not divide the window. One beyond the context's limits is halved until it fits.
  void set_lws_hint(const NDRange& size);
  const std::optional<NDRange>& lws_hint() const { return lws_hint_; }

  /// Sets the family to choose tiles for, before or after `configure`.
  void set_target(GpuTarget target);
  /// The one that was set, or else the context's, or else `Generic`.
  GpuTarget get_target() const;

  static constexpr unsigned num_arguments_per_1D_tensor() { return 2; }
  static constexpr unsigned num_arguments_per_2D_tensor() { return 3; }
  static constexpr unsigned num_arguments_per_3D_tensor() { return 4; }

  /// Binds the tensor's buffer, sets the arguments from `idx` on, and advances `idx`. They are the
  /// strides along X, Y and Z, as far as the form has them, and the offset of the element at the
  /// start of `window`. All count elements, and an axis of size 1 has the stride 0.
  void add_1D_tensor_argument(unsigned& idx, const Tensor& tensor, unsigned binding_point,
                              const Window& window);
  void add_2D_tensor_argument(unsigned& idx, const Tensor& tensor, unsigned binding_point,
                              const Window& window);
  void add_3D_tensor_argument(unsigned& idx, const Tensor& tensor, unsigned binding_point,
                              const Window& window);
  /// Sets one argument, and advances `idx`.
  void add_argument(unsigned& idx, std::int32_t value);
  void add_argument(unsigned& idx, float value);

 protected:
  /// Builds the shader, so that a wrong one is reported here.
  void configure_kernel(const Context& context, const Shader& shader, const Window& window);
  /// Starts one invocation for each position of `slice`, which has several only along X, Y and Z.
  void enqueue(const Window& slice);

  /// @cond
  class MUNTIN_HIDDEN State;
  class MUNTIN_HIDDEN Work;
  void configure_work(std::unique_ptr<Work> work, const Window& window);
  void enqueue_work(const Window& window);
  /// @endcond

 private:
  /// `window` is a part of `window()`, and is not empty. The context is current.
  virtual void execute(const Window& window) = 0;

  State& state() const;
  void add_tensor_argument(unsigned& idx, const Tensor& tensor, unsigned binding_point,
                           const Window& window, int rank);

  std::optional<NDRange> lws_hint_;
  std::optional<GpuTarget> target_;
  std::unique_ptr<State> state_;
};

}  // namespace muntin::gles
