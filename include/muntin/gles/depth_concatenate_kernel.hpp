#pragma once

#include "muntin/export.hpp"
#include "muntin/gles/kernel.hpp"
#include "muntin/status.hpp"

namespace muntin::gles {

/// Copies an F32 or F16 input [..., Z, Y, X], bit for bit, into the planes of `output` from
/// `depth_offset` on, and leaves all other elements as they are.
///
/// Both have one type and contiguous rows, and one shape but for Z. The output must be preset,
/// since only the caller knows its depth. The window is the input's shape.
class MUNTIN_API DepthConcatenateKernel final : public Kernel {
 public:
  static Status validate(const TensorInfo& input, unsigned depth_offset, const TensorInfo& output);
  void configure(const Tensor& input, unsigned depth_offset, const Tensor& output);

  std::string name() const override { return "DepthConcatenateKernel"; }

 private:
  void execute(const Window& window) override { enqueue_work(window); }
};

}  // namespace muntin::gles
