#pragma once

#include <array>

#include "core/error.hpp"
#include "core/shape_math.hpp"
#include "gles/context_state.hpp"
#include "muntin/gles/tensor.hpp"
#include "support/expect.hpp"
#include "support/operands.hpp"

/// @file
/// Contexts, and GPU tensors whose surroundings show a stray write.

namespace muntin::gles {

inline void PrintTo(const NDRange& range, std::ostream* out) { *out << to_string(range); }
inline void PrintTo(GpuTarget target, std::ostream* out) { *out << to_string(target); }

}  // namespace muntin::gles

namespace muntin::test {

using gles::GpuTarget;
using gles::NDRange;

inline constexpr std::array float_types{DataType::F32, DataType::F16};
inline constexpr std::array all_targets{
    GpuTarget::Generic, GpuTarget::Midgard,   GpuTarget::Bifrost, GpuTarget::Valhall,
    GpuTarget::Adreno,  GpuTarget::VideoCore, GpuTarget::Nvidia,  GpuTarget::Software};

inline TensorInfo f16(const Shape& shape) { return {shape, DataType::F16}; }

/// The context that most tests share, so that they share its programs.
inline gles::Context gpu() { return gles::Context::shared(); }
/// For another context with the adapter, target and limits of `gpu()`.
gles::ContextOptions usual_options();

/// What `action` adds to the context's counters.
gles::Context::State::Counters cost_of(const gles::Context& context,
                                       const std::function<void()>& action);

/// A tensor with the info's strides, `offset` elements into a buffer that goes on after it. Every
/// byte is 0xff, which as a float is a NaN.
gles::Tensor poisoned(const TensorInfo& info, Index offset = 0,
                      const gles::Context& context = gpu());
/// The same, with the elements and strides of `source`.
gles::Tensor uploaded(const ConstTensorView& source, Index offset = 0,
                      const gles::Context& context = gpu());
gles::Tensor ones(const TensorInfo& info, Index offset = 0);

/// Sets every byte of the tensor's buffer to 0xff.
void poison_buffer(const gles::Tensor& tensor);
/// Whether every byte of the tensor's buffer that is not in one of its elements is still 0xff.
testing::AssertionResult has_untouched_surroundings(const gles::Tensor& tensor);

/// What an output should hold, in row-major order, and how far from that each element may be.
struct Expected {
  Shape shape;
  std::vector<double> values{};
  std::vector<double> bounds{};
};

Expected exactly(const ConstTensorView& tensor);
testing::AssertionResult matches(const ConstTensorView& actual, const Expected& expected);

}  // namespace muntin::test
